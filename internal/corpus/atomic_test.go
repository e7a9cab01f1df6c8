package corpus_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/corpus"
	"delibera/internal/queue/run"
	"delibera/test/rig/storetest"
)

func TestAnUploadThatStopsHalfWayIsUnseenAndLaterSwept(t *testing.T) {
	t.Parallel()
	each(t, func(t *testing.T, f *fixture) {
		f.add("a.md", "old")
		f.index.afterPut = func() error { return corpus.ErrUnavailable }
		_, err := f.try("a.md", "new")
		require.ErrorIs(t, err, corpus.ErrUnavailable)
		assert.Equal(t, []string{"old"}, f.find("old new"))
		require.Len(t, f.stored(), 2)

		f.sweepLater()
		assert.Len(t, f.stored(), 1)
		assert.Equal(t, []string{"old"}, f.find("old new"))
	})
}

func TestAnOldVersionThatCouldNotBeRemovedIsUnseenAndSwept(t *testing.T) {
	t.Parallel()
	each(t, func(t *testing.T, f *fixture) {
		f.add("a.md", "old")
		f.index.beforeDelete = func() error { return corpus.ErrUnavailable }
		f.add("a.md", "new")
		assert.Equal(t, []string{"new"}, f.find("old new"))

		f.index.beforeDelete = func() error { return corpus.ErrUnavailable }
		require.ErrorIs(t, f.Sweep(t.Context()), corpus.ErrUnavailable)
		require.Len(t, f.stored(), 2)
		f.sweepLater()
		assert.Len(t, f.stored(), 1)
	})
}

func TestASweepSparesAnUploadInTimeAndFailsOneThatIsOverdue(t *testing.T) {
	t.Parallel()
	each(t, func(t *testing.T, f *fixture) {
		f.index.afterPut = func() error { return f.Sweep(t.Context()) }
		f.add("a.md", "prompt")
		for _, hook := range []*func() error{&f.index.beforePut, &f.index.afterPut} {
			*hook = func() error { f.sweepLater(); return nil }
			_, err := f.try("a.md", "late")
			require.ErrorContains(t, err, "send it again")
			assert.Equal(t, []string{"prompt"}, f.find("prompt late"))
			assert.Len(t, f.stored(), 1)
		}
	})
}

func TestAnUploadToACorpusDeletedMeanwhileLeavesNothing(t *testing.T) {
	t.Parallel()
	for name, crash := range map[string]error{"refused": nil, "crashed": corpus.ErrUnavailable} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, storetest.URL(t))
			f.index.beforePut = func() error { return f.Delete(t.Context(), tenant, f.id) }
			f.index.afterPut = func() error { return crash }
			_, err := f.try("a.md", "text")
			if crash == nil {
				require.ErrorIs(t, err, corpus.ErrNotFound)
			} else {
				f.sweepLater()
			}
			assert.Empty(t, f.keys("*"))
		})
	}
}

func TestALostReplyChangesNothingTwice(t *testing.T) {
	t.Parallel()
	proxy := storetest.NewProxy(t, storetest.URL(t))
	f, ctx := newFixture(t, proxy.URL), t.Context()

	lost := proxy.LoseReply("Second")
	_, err := f.Create(ctx, tenant, "Second", "")
	require.NoError(t, err)
	<-lost

	old := f.add("a.md", "old")
	lost = proxy.LoseReply("About a.md")
	doc, err := f.try("a.md", "new", "newer")
	require.NoError(t, err)
	<-lost
	assert.Equal(t, &old, doc.Replaced)
	f.sweepLater()
	assert.Equal(t, []string{"new", "newer"}, f.find("new"))
	require.Len(t, f.stored(), 1)

	version := f.stored()[0][len(f.stored()[0])-len(doc.ID):]
	lost = proxy.LoseReply(version)
	require.NoError(t, f.DeleteDocument(ctx, tenant, f.id, doc.ID))
	<-lost
	c, err := f.Get(ctx, tenant, f.id)
	require.NoError(t, err)
	assert.Equal(t, []int{3, 0, 0}, []int{int(c.Revision), c.DocumentCount, c.ChunkCount})

	proxy.Cut()
	_, err = f.search("new")
	require.ErrorIs(t, err, corpus.ErrUnavailable)
	require.ErrorIs(t, err, run.ErrUnavailable)
}

func TestASearchThatAReplacementOvertakesSeesTheNewText(t *testing.T) {
	t.Parallel()
	each(t, func(t *testing.T, f *fixture) {
		f.add("a.md", "old policy")
		f.index.beforeSearch = func() error { f.add("a.md", "new policy"); return nil }
		assert.Equal(t, []string{"new policy"}, f.find("policy"))
	})
}

func TestConcurrentReplacementsLeaveOneWholeVersion(t *testing.T) {
	t.Parallel()
	each(t, func(t *testing.T, f *fixture) {
		var writers sync.WaitGroup
		for i := range 8 {
			writers.Go(func() {
				text := fmt.Sprintf("policy n%d", i)
				_, err := f.try("a.md", text, text)
				assert.NoError(t, err)
				hits, err := f.search("policy")
				if assert.NoError(t, err) && assert.Len(t, hits, 2) {
					assert.Equal(t, hits[0].Text, hits[1].Text)
				}
			})
		}
		writers.Wait()
		c, err := f.Get(t.Context(), tenant, f.id)
		require.NoError(t, err)
		assert.Equal(t, []int{8, 1, 2}, []int{int(c.Revision), c.DocumentCount, c.ChunkCount})
		assert.Len(t, f.stored(), 1)
	})
}

func TestEachOfConcurrentUploadsIsReportedAsReplacedExactlyOnce(t *testing.T) {
	t.Parallel()
	each(t, func(t *testing.T, f *fixture) {
		// An upload is known by its number of chunks, and 0 stands for no document.
		replaced := make([]int, 8)
		var writers sync.WaitGroup
		for i := range replaced {
			writers.Go(func() {
				added, err := f.try("a.md", slices.Repeat([]string{"policy"}, i+1)...)
				if assert.NoError(t, err) && added.Replaced != nil {
					replaced[i] = added.Replaced.Chunks
				}
			})
		}
		writers.Wait()
		left, err := f.Documents(t.Context(), tenant, f.id)
		require.NoError(t, err)
		require.Len(t, left, 1)
		assert.ElementsMatch(t, []int{0, 1, 2, 3, 4, 5, 6, 7, 8}, slices.Concat(replaced, []int{left[0].Chunks}))
	})
}
