package qdrant

import (
	"os"
	"strings"
	"testing"

	"github.com/google/uuid"
	pb "github.com/qdrant/go-client/qdrant"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"

	"delibera/internal/corpus"
	"delibera/test/rig/corpustest"
	"delibera/test/rig/qdranttest"
	"delibera/test/rig/testenv"
)

// With TEST_QDRANT_URL set, the suite runs on that server in place of the stand-in.
func TestItPassesTheSuite(t *testing.T) {
	t.Parallel()
	url := os.Getenv("TEST_QDRANT_URL")
	if url == "" {
		url = qdranttest.Start(t).URL
	}
	corpustest.Suite(t, func(t *testing.T) corpus.Index { return open(t, url, "test:") })
}

func TestRacingFirstPutsShareOneCollection(t *testing.T) {
	t.Parallel()
	server := qdranttest.Start(t)
	var group errgroup.Group
	q := corpus.Query{Corpus: "c", Text: "policy", Limit: 10}
	for range 8 {
		index, version := open(t, server.URL, "delibera:"), corpus.Version(uuid.NewString())
		q.Live = append(q.Live, version)
		group.Go(func() error { return index.Put(t.Context(), "c", version, records("policy")) })
	}
	require.NoError(t, group.Wait())
	assert.Len(t, search(t, open(t, server.URL, "delibera:"), q), 8)
}

func TestAHalfMadeCollectionIsFinishedByTheNextPut(t *testing.T) {
	t.Parallel()
	server := qdranttest.Start(t)
	index := open(t, server.URL, "delibera:")
	server.FailNext("/qdrant.Points/CreateFieldIndex", codes.Unavailable)
	require.ErrorIs(t, index.Put(t.Context(), "c", "v", records("policy")), corpus.ErrUnavailable)
	require.NoError(t, index.Delete(t.Context(), "c", "v"))
	assert.Len(t, search(t, index, put(t, index, "policy")), 1)
}

func TestInstallationsAreApart(t *testing.T) {
	t.Parallel()
	server := qdranttest.Start(t)
	ours, theirs := open(t, server.URL, "{a}:"), open(t, server.URL, "{a}/")
	q := put(t, ours, "policy")
	_, err := theirs.Search(t.Context(), q)
	require.ErrorContains(t, err, "none of its documents")
	require.NoError(t, theirs.Drop(t.Context(), q.Corpus))
	assert.Len(t, search(t, ours, q), 1)
}

func TestARareTermOutweighsACommonOne(t *testing.T) {
	t.Parallel()
	index := open(t, qdranttest.Start(t).URL, "delibera:")
	q := put(t, index, "policy policy", "policy one", "policy two", "zebra three", "?!")
	q.Text = "policy zebra"
	matches := search(t, index, q)
	require.Len(t, matches, 4)
	assert.Equal(t, "zebra three", matches[0].Text)
}

func TestWideVectorsGoInBatchesThatTheServerTakes(t *testing.T) {
	t.Parallel()
	index := open(t, qdranttest.Start(t).URL, "delibera:")
	wide := make([]corpus.Record, 100)
	for i := range wide {
		wide[i].Vector = make([]float32, 16000)
		wide[i].Vector[i] = 1
	}
	require.NoError(t, index.Put(t.Context(), "c", "v", wide))
	assert.Len(t, search(t, index, corpus.Query{Corpus: "c", Live: []corpus.Version{"v"}, Vector: wide[0].Vector, Limit: 100}), 100)

	err := index.Put(t.Context(), "c", "w", []corpus.Record{{Vector: []float32{1, 0}}})
	require.ErrorIs(t, err, corpus.ErrConflict)
	assert.ErrorContains(t, err, "16000, not 2")
}

func TestAnotherFormatIsRefused(t *testing.T) {
	t.Parallel()
	index := open(t, qdranttest.Start(t).URL, "delibera:")
	q := put(t, index, "policy")
	point := newPoint(q.Live[0], 0, records("policy")[0])
	point.Payload["format"] = pb.NewValueInt(2)
	require.NoError(t, applied(index.client.Points().Upsert(t.Context(),
		&pb.UpsertPoints{CollectionName: index.collection("c"), Points: []*pb.PointStruct{point}, Wait: new(true)})))
	_, err := index.Search(t.Context(), q)
	assert.ErrorContains(t, err, "format 2")
}

func TestOnlyWhatWaitingMayMendIsUnavailable(t *testing.T) {
	t.Parallel()
	server := qdranttest.Start(t)
	server.FailNext("/qdrant.Collections/Delete", codes.ResourceExhausted)
	require.ErrorIs(t, open(t, server.URL, "").Drop(t.Context(), "c"), corpus.ErrUnavailable)
	require.ErrorIs(t, open(t, "http://"+testenv.FreeAddr(t), "").Drop(t.Context(), "c"), corpus.ErrUnavailable)

	addr, _, _ := strings.Cut(server.URL, "?")
	require.NoError(t, open(t, addr+"/?api_key="+qdranttest.Key+"\r\n", "").Drop(t.Context(), "c"), "a key as it is pasted")
	err := open(t, addr+"?api_key=hunter", "").Drop(t.Context(), "c")
	require.ErrorContains(t, err, "Unauthenticated")
	require.NotErrorIs(t, err, corpus.ErrUnavailable)
	assert.NotContains(t, err.Error(), "hunter")
}

func TestAURLGivesHostPortAndTLS(t *testing.T) {
	t.Parallel()
	for raw, want := range map[string]pb.Config{
		"http://qdrant":                {Host: "qdrant", Port: 6334},
		"HTTPS://qdrant:443?api_key=k": {Host: "qdrant", Port: 443, UseTLS: true},
		"http://[::1]:7000/":           {Host: "[::1]", Port: 7000},
	} {
		got, err := parse(raw)
		require.NoError(t, err)
		assert.Equal(t, want, pb.Config{Host: got.Host, Port: got.Port, UseTLS: got.UseTLS})
	}
}

func TestABadURLIsRefusedWithoutQuotingItsKey(t *testing.T) {
	t.Parallel()
	for _, raw := range []string{
		"", "qdrant:6334?api_key=hunter", "http://qdrant:port?api_key=hunter", "http://qdrant:6333?api_key=hunter",
		"http://qdrant:99999", "http://hunter@qdrant", "http://qdrant?apikey=hunter", "http://qdrant?api_key=hunter%",
		"http://qdrant?api_key=x#hunter", "http://qdrant&api_key=hunter", "http://qdrant/dashboard",
	} {
		_, err := parse(raw)
		require.Error(t, err, raw)
		assert.NotContains(t, err.Error(), "hunter")
	}
}

func open(t *testing.T, url, keyPrefix string) *Index {
	index, err := Open(url, keyPrefix)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, index.Close()) })
	return index
}

func records(texts ...string) []corpus.Record {
	var all []corpus.Record
	for _, text := range texts {
		all = append(all, corpus.Record{Chunk: corpus.Chunk{Text: text}})
	}
	return all
}

// put stores a document, and returns a query for its first text.
func put(t *testing.T, index *Index, texts ...string) corpus.Query {
	version := corpus.Version(uuid.NewString())
	require.NoError(t, index.Put(t.Context(), "c", version, records(texts...)))
	return corpus.Query{Corpus: "c", Live: []corpus.Version{version}, Text: texts[0], Limit: 10}
}

func search(t *testing.T, index *Index, q corpus.Query) []corpus.Match {
	matches, err := index.Search(t.Context(), q)
	require.NoError(t, err)
	return matches
}
