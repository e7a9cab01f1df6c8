package feed_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/feed"
	"delibera/internal/queue/run"
	"delibera/test/rig/storetest"
)

func setUp(t *testing.T, recheck time.Duration) (*writer, *node) {
	t.Parallel()
	url := storetest.URL(t)
	return newWriter(t, url), newNode(t, url, recheck)
}

func TestViewersGetEachEventOnceWheneverTheyJoin(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		w, n := newWriter(t, url), newNode(t, url, never)
		before := n.follow(w, "")
		w.write("a")
		require.NoError(t, before.read(1), "it arrives while the run goes on")
		during, elsewhere := n.follow(w, ""), newNode(t, url, never).follow(w, "")
		w.write("b", run.StepEnd)
		for _, v := range []*viewer{before, during, elsewhere, newNode(t, url, never).follow(w, "")} {
			assert.Equal(t, w.events, v.all())
			assert.True(t, v.Ended())
		}
	})
}

func TestViewersWhoComeAndGoDuringWritesMissNothing(t *testing.T) {
	w, n := setUp(t, never)
	got := make([][]event, 4)
	var wg sync.WaitGroup
	for i := range got {
		wg.Go(func() {
			for last := (event{}); last.step != run.StepEnd; last = got[i][len(got[i])-1] {
				joined, err := n.Follow(t.Context(), tenant, w.lease.Run, last.at)
				if !assert.NoError(t, err) {
					return
				}
				v := viewer{Viewer: joined}
				err = v.read(1)
				v.Close()
				if !assert.NoError(t, err) {
					return
				}
				got[i] = append(got[i], v.got[0])
			}
		})
	}
	for i := range 30 {
		w.write(run.Step(fmt.Sprint(i)))
	}
	w.write(run.StepEnd)
	wg.Wait()
	for _, events := range got {
		assert.Equal(t, w.events, events)
	}
	assert.Zero(t, n.Viewers())
}

func TestACursorResumesExactlyAndAnUnknownOneReplays(t *testing.T) {
	w, n := setUp(t, never)
	w.write("a", "b")
	var unknown []*viewer
	for _, cursor := range []run.Cursor{"nonsense", "0-other", "1", "99-other"} {
		unknown = append(unknown, n.follow(w, cursor))
	}
	w.write(run.StepEnd)
	for _, v := range unknown {
		assert.Equal(t, w.events, v.all())
	}
	assert.Equal(t, w.events[1:], n.follow(w, w.events[0].at).all())
	assert.False(t, n.follow(w, w.events[1].at).Ended())
	assert.True(t, n.follow(w, w.events[2].at).Ended())
}

func TestACursorFromANodeThatIsAheadResumesExactly(t *testing.T) {
	w, n := setUp(t, never)
	n.source.deaf.Store(true)
	behind := n.follow(w, "")
	w.write("a", "b", "c")
	resumed := n.follow(w, w.events[1].at)
	require.NoError(t, resumed.read(1))
	w.write(run.StepEnd)

	assert.True(t, n.follow(w, w.events[3].at).Ended(), "it already has the ending")
	assert.Equal(t, w.events[2:], resumed.all())
	assert.Equal(t, w.events, behind.all())
}

func TestARewrittenLogInterruptsViewersWhoThenReplay(t *testing.T) {
	w, n := setUp(t, never)
	w.write("a", "lost")
	v := n.follow(w, "")
	require.NoError(t, v.read(2))
	w.loseLast()
	w.write("b", run.StepEnd)
	require.ErrorIs(t, v.end(), feed.ErrInterrupted)
	assert.Equal(t, w.events, n.follow(w, v.got[1].at).all())
	assert.Equal(t, w.events[1:], n.follow(w, v.got[0].at).all())
}

func TestAnotherTenantCannotJoinAWatchedRun(t *testing.T) {
	w, n := setUp(t, never)
	owner := n.follow(w, "")
	_, err := n.Follow(t.Context(), "Acme", w.lease.Run, "")
	require.ErrorIs(t, err, run.ErrNotFound)
	_, err = n.Follow(t.Context(), tenant, run.NewID(), "")
	require.ErrorIs(t, err, run.ErrNotFound)
	assert.Equal(t, 1, n.Viewers())
	w.write(run.StepEnd)
	assert.Equal(t, w.events, owner.all())
}

func TestReadsDoNotGrowWithViewersAndIdleOnesHoldNobodyUp(t *testing.T) {
	w, n := setUp(t, never)
	var idle []*viewer
	for range 200 {
		idle = append(idle, n.follow(w, ""))
	}
	active := n.follow(w, "")
	for i, step := range []run.Step{"a", "b", "c", run.StepEnd} {
		w.write(step)
		require.NoError(t, active.read(i+1))
	}
	for _, v := range idle {
		require.Equal(t, w.events, v.all())
	}
	assert.EqualValues(t, 2+4, n.source.reads.Load(), "the tenant, the empty log, and each entry")
	assert.EqualValues(t, 4, n.rendered.Load())
}

func TestMissedNoticesAreMadeUpByTheTimer(t *testing.T) {
	w, n := setUp(t, 20*time.Millisecond)
	n.source.deaf.Store(true)
	v := n.follow(w, "")
	w.write("a", run.StepEnd)
	assert.Equal(t, w.events, v.all())
}

func TestViewersRideOutAnOutageAndNewOnesAreRefused(t *testing.T) {
	t.Parallel()
	url := storetest.URL(t)
	w, proxy := newWriter(t, url), storetest.NewProxy(t, url)
	n := newNode(t, proxy.URL+"?max_retries=-1", never)
	v := n.follow(w, "")
	proxy.Cut()
	w.write("a", run.StepEnd)
	_, err := n.Follow(t.Context(), tenant, w.lease.Run, w.events[0].at)
	require.ErrorIs(t, err, run.ErrUnavailable)
	_, err = n.Follow(t.Context(), tenant, run.NewID(), "")
	require.ErrorIs(t, err, run.ErrUnavailable)
	proxy.Restore()
	assert.Equal(t, w.events, v.all())
}

func TestWhatWasWrittenDuringAReconnectArrives(t *testing.T) {
	t.Parallel()
	url := storetest.URL(t)
	w, proxy := newWriter(t, url), storetest.NewProxy(t, url)
	v := newNode(t, proxy.URL+"?max_retries=-1", never).follow(w, "")
	proxy.Cut()
	w.write("a", run.StepEnd)
	proxy.Restore()
	assert.Equal(t, w.events, v.all())
}

func TestAnEntryThatCannotBeRenderedEndsOnlyItsStream(t *testing.T) {
	t.Parallel()
	url := storetest.URL(t)
	n := newNode(t, url, never)
	for step, cause := range map[run.Step]string{"unreadable": "unreadable", "panic": "bad entry"} {
		w := newWriter(t, url)
		v := n.follow(w, "")
		w.write(step)
		assert.ErrorContains(t, v.end(), cause)
	}
}

func TestShutdownInterruptsViewersAfterWhatTheyAreOwed(t *testing.T) {
	w, n := setUp(t, never)
	w.write("a")
	v := n.follow(w, "")
	n.stop()
	require.ErrorIs(t, v.end(), feed.ErrInterrupted)
	assert.Equal(t, w.events, v.got)
	_, err := n.Follow(t.Context(), tenant, w.lease.Run, "")
	assert.ErrorIs(t, err, feed.ErrInterrupted)
}
