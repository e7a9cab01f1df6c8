package rates_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"delibera/internal/store"
	"delibera/internal/store/rates"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

const (
	// Within a minute this long, only a settlement makes room.
	longMinute  = time.Hour
	shortMinute = 400 * time.Millisecond

	sentKey    = "delibera:rates:cloud:sent"
	tokensKey  = "delibera:rates:cloud:tokens"
	waitingKey = "delibera:rates:cloud:waiting"
)

func open(t *testing.T, url, prefix string) *store.DB {
	t.Helper()
	db, err := store.Open(url, prefix)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// A worker limits the provider "cloud".
type worker struct {
	*rates.Limiter
	t  *testing.T
	db *store.DB
}

func newWorker(t *testing.T, url string, limit rates.Limit, minute time.Duration) worker {
	t.Helper()
	db := open(t, url, "delibera:")
	return worker{rates.New(db, map[string]rates.Limit{"cloud": limit, "local": {}}, minute, zap.NewNop()), t, db}
}

// take requires that a request goes at once.
func (w worker) take(tokens int) (settle func(int)) {
	w.t.Helper()
	settle, err := w.Reserve(w.t.Context(), "cloud", tokens, func() { require.FailNow(w.t, "the request had to wait") })
	require.NoError(w.t, err)
	return settle
}

// queue requires that a request has to wait. The channel gets its result.
func (w worker) queue(ctx context.Context, tokens int) <-chan error {
	w.t.Helper()
	done, waits := make(chan error, 1), make(chan struct{})
	go func() {
		_, err := w.Reserve(ctx, "cloud", tokens, func() { close(waits) })
		done <- err
	}()
	select {
	case <-waits:
	case <-done:
		require.FailNow(w.t, "the request did not wait")
	}
	return done
}

func (w worker) awaitTotal(want string) {
	w.t.Helper()
	testenv.Until(w.t, "the total is "+want, func() bool { return w.db.Client.HGet(w.t.Context(), tokensKey, "total").Val() == want })
}

func TestTwoWorkersTogetherKeepToEitherLimitInEveryMinute(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		for _, limit := range []rates.Limit{{Requests: 4}, {Requests: 99, Tokens: 45}} {
			workers := []worker{newWorker(t, url, limit, shortMinute), newWorker(t, url, limit, shortMinute)}
			require.NoError(t, workers[0].db.Client.Del(t.Context(), sentKey, tokensKey).Err())
			start, times := time.Now(), make([]time.Duration, 14)
			var wg sync.WaitGroup
			for i := range times {
				wg.Go(func() {
					_, err := workers[i%2].Reserve(t.Context(), "cloud", 10, func() {})
					assert.NoError(t, err)
					times[i] = time.Since(start)
				})
			}
			wg.Wait()
			slices.Sort(times)
			for i, at := range times {
				assert.GreaterOrEqual(t, at, time.Duration(i/4)*shortMinute, "request %d under %v", i, limit)
			}
		}
	})
}

func TestTheMinuteSlides(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		w := newWorker(t, url, rates.Limit{Requests: 2}, longMinute)
		w.take(1)
		w.take(1)
		third, fourth := w.queue(t.Context(), 1), w.queue(t.Context(), 1)

		oldest := w.db.Client.ZRange(t.Context(), sentKey, 0, 0).Val()[0]
		require.NoError(t, w.db.Client.ZIncrBy(t.Context(), sentKey, -float64(longMinute.Milliseconds()), oldest).Err())
		require.NoError(t, <-third)
		testenv.Until(t, "the fourth is refused", func() bool { return w.db.Client.HLen(t.Context(), waitingKey).Val() == 1 })
		assert.Empty(t, fourth)
	})
}

func TestSmallRequestsDoNotPassALargeOneThatWaits(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		limit := rates.Limit{Tokens: 100}
		a, b := newWorker(t, url, limit, longMinute), newWorker(t, url, limit, longMinute)
		settle := a.take(60)
		large := b.queue(t.Context(), 90)
		small := a.queue(t.Context(), 20)

		settle(5)
		require.NoError(t, <-large)
		a.awaitTotal("95")
		assert.Empty(t, small)
	})
}

func TestARequestLargerThanTheLimitGoesInAnEmptyMinute(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		w := newWorker(t, url, rates.Limit{Tokens: 100}, longMinute)
		settle := w.take(500)
		next := w.queue(t.Context(), 500)
		settle(0)
		require.NoError(t, <-next)
	})
}

func TestAReplyThatOutlastsItsMinuteCountsItsExcessInTheNext(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		w := newWorker(t, url, rates.Limit{Tokens: 100}, longMinute)
		settle := w.take(10)
		id := w.db.Client.ZRange(t.Context(), sentKey, 0, 0).Val()[0]
		require.NoError(t, w.db.Client.ZIncrBy(t.Context(), sentKey, -2*float64(longMinute.Milliseconds()), id).Err())
		settle(100)
		w.awaitTotal("90")
		w.queue(t.Context(), 11)
	})
}

func TestAPlaceIsLostByACallerThatGivesUpAndByAWorkerThatDies(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		w := newWorker(t, url, rates.Limit{Tokens: 100}, longMinute)
		w.take(50)
		ctx, cancel := context.WithCancel(t.Context())
		first, second := w.queue(ctx, 90), w.queue(ctx, 90)
		cancel()
		require.ErrorIs(t, <-first, context.Canceled)
		require.ErrorIs(t, <-second, context.Canceled)
		testenv.Until(t, "the line is empty", func() bool { return w.db.Client.Exists(t.Context(), waitingKey).Val() == 0 })

		require.NoError(t, w.db.Client.HSet(t.Context(), waitingKey, "dead", "1 2 90").Err())
		w.take(10)
	})
}

func TestARepeatedScriptCountsOnce(t *testing.T) {
	t.Parallel()
	proxy := storetest.NewProxy(t, storetest.URL(t))
	w := newWorker(t, proxy.URL, rates.Limit{Requests: 2, Tokens: 100}, longMinute)
	w.take(10)
	lost := proxy.LoseReply("evalsha")
	_, err := w.Reserve(t.Context(), "cloud", 90, func() {})
	require.NoError(t, err)
	<-lost
	w.awaitTotal("100")
}

func TestOnlyLimitedCallsWaitWhileRedisIsUnreachable(t *testing.T) {
	t.Parallel()
	proxy := storetest.NewProxy(t, storetest.URL(t))
	w := newWorker(t, proxy.URL, rates.Limit{Requests: 9}, longMinute)
	for _, provider := range []string{"local", "other"} {
		settle, err := w.Reserve(t.Context(), provider, 1, nil)
		require.NoError(t, err)
		settle(2)
	}
	assert.Empty(t, proxy.Commands())

	proxy.Cut()
	first, second := w.queue(t.Context(), 1), w.queue(t.Context(), 1)
	proxy.Restore()
	require.NoError(t, <-first)
	require.NoError(t, <-second)
}

func TestItWorksInAClusterAndUnderTheDocumentedACLAndEveryKeyExpires(t *testing.T) {
	t.Parallel()
	guarded := storetest.Redis(t)
	guarded.AddDocumentedUser(t, "../../../docs/redis.md")
	for prefix, url := range map[string]string{"delibera:": "redis://delibera:secret@" + guarded.Addr, "{delibera}:": storetest.Cluster(t).URL} {
		db := open(t, url, prefix)
		w := worker{rates.New(db, map[string]rates.Limit{"cloud": {Tokens: 100}}, longMinute, zap.NewNop()), t, db}
		settle := w.take(100)
		next := w.queue(t.Context(), 50)
		for _, key := range []string{"sent", "tokens", "waiting"} {
			assert.Positive(t, db.Client.PTTL(t.Context(), prefix+"rates:cloud:"+key).Val(), key)
		}
		settle(50)
		require.NoError(t, <-next)
	}
	guarded.AssertNothingDenied(t)
}
