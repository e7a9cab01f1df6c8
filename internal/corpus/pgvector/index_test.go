package pgvector_test

import (
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"delibera/internal/corpus"
	"delibera/internal/corpus/pgvector"
	"delibera/test/rig/corpustest"
	"delibera/test/rig/pgvectortest"
	"delibera/test/rig/testenv"
)

// The cases share a server, which is slow to start. Each has a database of its own.
func TestOnPostgres(t *testing.T) {
	t.Parallel()
	server := pgvectortest.URL(t)
	for name, test := range map[string]func(*testing.T, string){
		"it passes the suite":                   suite,
		"racing first calls make one schema":    racingFirstCalls,
		"installations are apart":               installationsApart,
		"a rare term outweighs a common one":    rareTerms,
		"another format is refused":             anotherFormat,
		"a wrong password is final, not quoted": wrongPassword,
		"a cut connection is mended by waiting": cutConnection,
	} {
		t.Run(name, func(t *testing.T) {
			database := "d" + strings.ReplaceAll(uuid.NewString(), "-", "")
			execute(t, server, "CREATE DATABASE "+database)
			test(t, strings.Replace(server, "/postgres?", "/"+database+"?", 1))
		})
	}
}

func suite(t *testing.T, url string) {
	corpustest.Suite(t, func(t *testing.T) corpus.Index { return open(t, url, "delibera:") })
}

func racingFirstCalls(t *testing.T, url string) {
	var group errgroup.Group
	for range 8 {
		index := open(t, url, "delibera:")
		group.Go(func() error { return index.Drop(t.Context(), "c") })
	}
	require.NoError(t, group.Wait())
}

func installationsApart(t *testing.T, url string) {
	ours, theirs := open(t, url, "a:"), open(t, url, "b:")
	q := put(t, ours, "policy")
	_, err := theirs.Search(t.Context(), q)
	require.ErrorContains(t, err, "none of its documents")

	require.NoError(t, theirs.Drop(t.Context(), q.Corpus))
	matches, err := ours.Search(t.Context(), q)
	require.NoError(t, err)
	assert.Len(t, matches, 1)
}

func rareTerms(t *testing.T, url string) {
	index := open(t, url, "delibera:")
	q := put(t, index, "policy policy", "policy one", "policy two", "zebra three", "?!")
	q.Text = "policy zebra"
	matches, err := index.Search(t.Context(), q)
	require.NoError(t, err)
	require.Len(t, matches, 4)
	assert.Equal(t, "zebra three", matches[0].Text)
}

func anotherFormat(t *testing.T, url string) {
	q := put(t, open(t, url, "delibera:"), "policy")
	execute(t, url, "UPDATE delibera_format SET version = 2")
	_, err := open(t, url, "delibera:").Search(t.Context(), q)
	require.ErrorContains(t, err, "format 2")
	assert.NotErrorIs(t, err, corpus.ErrUnavailable)
}

func wrongPassword(t *testing.T, url string) {
	err := open(t, strings.Replace(url, pgvectortest.Password, "hunter", 1), "delibera:").Drop(t.Context(), "c")
	require.ErrorContains(t, err, "authentication failed")
	require.NotErrorIs(t, err, corpus.ErrUnavailable)
	assert.NotContains(t, err.Error(), "hunter")
}

func cutConnection(t *testing.T, url string) {
	index := open(t, url, "delibera:")
	q := put(t, index, "policy")
	execute(t, url, `SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity
		WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	matches, err := index.Search(t.Context(), q)
	// The pool notices by itself only if the connection has idled for a second.
	if err != nil {
		require.ErrorIs(t, err, corpus.ErrUnavailable)
		matches, err = index.Search(t.Context(), q)
	}
	require.NoError(t, err)
	assert.Len(t, matches, 1)
}

func TestAServerThatIsDownIsUnavailable(t *testing.T) {
	t.Parallel()
	err := open(t, "postgres://app:hunter@"+testenv.FreeAddr(t)+"/docs", "delibera:").Drop(t.Context(), "c")
	require.ErrorIs(t, err, corpus.ErrUnavailable)
	assert.NotContains(t, err.Error(), "hunter")
}

func open(t *testing.T, url, keyPrefix string) *pgvector.Index {
	index, err := pgvector.Open(url, keyPrefix)
	require.NoError(t, err)
	t.Cleanup(index.Close)
	return index
}

// put stores a document, and returns a query for its first text.
func put(t *testing.T, index corpus.Index, texts ...string) corpus.Query {
	var records []corpus.Record
	for _, text := range texts {
		records = append(records, corpus.Record{Chunk: corpus.Chunk{Text: text}})
	}
	version := corpus.Version(uuid.NewString())
	require.NoError(t, index.Put(t.Context(), "c", version, records))
	return corpus.Query{Corpus: "c", Live: []corpus.Version{version}, Text: texts[0], Limit: 10}
}

func execute(t *testing.T, url, statement string) {
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	_, err = conn.Exec(t.Context(), statement)
	require.NoError(t, err)
}
