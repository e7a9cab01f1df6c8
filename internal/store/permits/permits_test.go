package permits_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"delibera/internal/store"
	"delibera/internal/store/permits"
	"delibera/test/rig/storetest"
)

const (
	// With a lease this long no poll comes, so only a wake-up can end a wait.
	longLease  = time.Hour
	shortLease = 400 * time.Millisecond
	patience   = 30 * time.Second
	glance     = 10 * time.Millisecond

	heldKey   = "delibera:permits:gpu:held"
	queuedKey = "delibera:permits:gpu:queued"
)

func open(t *testing.T, url string) *store.DB {
	t.Helper()
	db, err := store.Open(url, "delibera:")
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// start runs a pool that limits the provider "gpu".
func start(t *testing.T, url, owner string, limit int, lease time.Duration) (pool *permits.Pool, stop func()) {
	t.Helper()
	pool = permits.New(open(t, url), owner, map[string]int{"gpu": limit, "cloud": 0}, lease, zap.NewNop())
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	wg.Go(func() { pool.Run(ctx) })
	t.Cleanup(wg.Wait)
	t.Cleanup(cancel)
	return pool, func() { cancel(); wg.Wait() }
}

func receive[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(patience):
		require.FailNow(t, "nothing came")
		panic("unreachable")
	}
}

// ask returns channels for the grant, which carries its release, and for the wait.
func ask(ctx context.Context, pool *permits.Pool, tenant, order string) (granted <-chan func(), waiting <-chan struct{}) {
	grant, wait := make(chan func(), 1), make(chan struct{})
	go func() {
		if release, err := pool.Acquire(ctx, "gpu", tenant, order, func() { close(wait) }); err == nil {
			grant <- release
		}
	}()
	return grant, wait
}

func take(t *testing.T, pool *permits.Pool, order string) (release func()) {
	t.Helper()
	granted, _ := ask(t.Context(), pool, "acme", order)
	return receive(t, granted)
}

func queue(t *testing.T, pool *permits.Pool, order string) <-chan func() {
	t.Helper()
	return queueAs(t, pool, "acme", order)
}

func queueAs(t *testing.T, pool *permits.Pool, tenant, order string) <-chan func() {
	t.Helper()
	granted, waiting := ask(t.Context(), pool, tenant, order)
	receive(t, waiting)
	return granted
}

func awaitTickets(t *testing.T, db *store.DB, key string, want ...string) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		got, err := db.Client.ZRange(t.Context(), key, 0, -1).Result()
		assert.NoError(c, err)
		assert.ElementsMatch(c, want, got)
	}, patience, glance)
}

func awaitNoKeys(t *testing.T, db *store.DB) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		keys, err := db.Client.Keys(t.Context(), "*").Result()
		assert.NoError(c, err)
		assert.Empty(c, keys)
	}, patience, glance)
}

func TestLimitHoldsAcrossPoolsAndNoKeyIsLeft(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		const limit, pools, calls = 3, 4, 25
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		var running, started atomic.Int32
		full := make(chan struct{})
		var wg sync.WaitGroup
		for p := range pools {
			pool, _ := start(t, url, fmt.Sprint("worker ", p), limit, longLease)
			for c := range calls {
				wg.Go(func() {
					release, err := pool.Acquire(ctx, "gpu", "acme", fmt.Sprint(c), func() {})
					if !assert.NoError(t, err) {
						return
					}
					defer release()
					assert.LessOrEqual(t, running.Add(1), int32(limit))
					defer running.Add(-1)
					if started.Add(1) == limit {
						close(full)
					}
					select {
					case <-full: // the whole limit can be used
						time.Sleep(time.Millisecond)
					case <-ctx.Done():
					}
				})
			}
		}
		wg.Wait()
		awaitNoKeys(t, open(t, url))
	})
}

func TestOldestRunGoesFirstWhicheverWorkerHasIt(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		a, _ := start(t, url, "a", 1, longLease)
		b, _ := start(t, url, "b", 1, longLease)
		release := take(t, a, "run9")
		third, first, fourth, second := queue(t, a, "run3"), queue(t, b, "run1"), queue(t, b, "run4"), queue(t, a, "run2")
		assert.Equal(t, []string{"acme/run1 b 000000001", "acme/run2 a 000000003", "acme/run3 a 000000002", "acme/run4 b 000000002"},
			open(t, url).Client.ZRange(t.Context(), queuedKey, 0, -1).Val())
		for _, next := range []<-chan func(){first, second, third, fourth} {
			release()
			release()
			release = receive(t, next)
		}
	})
}

func TestFreePermitIsNotReportedAsAWait(t *testing.T) {
	t.Parallel()
	pool, _ := start(t, storetest.URL(t), "a", 1, longLease)
	_, err := pool.Acquire(t.Context(), "gpu", "acme", "run1", func() { t.Error("told to wait") })
	require.NoError(t, err)
}

func TestAbandonedWaitLeavesTheQueue(t *testing.T) {
	t.Parallel()
	url := storetest.URL(t)
	pool, _ := start(t, url, "a", 1, longLease)
	release := take(t, pool, "run1")
	ctx, cancel := context.WithCancel(t.Context())
	_, err := pool.Acquire(ctx, "gpu", "acme", "run2", cancel)
	require.ErrorIs(t, err, context.Canceled)
	next := queue(t, pool, "run3")
	release()
	receive(t, next)()
	awaitNoKeys(t, open(t, url))
}

func TestStoppedPoolHandsOverWithoutWaitingOutTheLease(t *testing.T) {
	t.Parallel()
	url := storetest.URL(t)
	a, stop := start(t, url, "a", 1, longLease)
	b, _ := start(t, url, "b", 1, longLease)
	release := take(t, a, "run1")
	next := queue(t, b, "run2")
	release()
	stop()
	receive(t, next)
}

func TestDeadPoolsPermitsAndPlacesComeBack(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		proxy := storetest.NewProxy(t, url)
		dead, _ := start(t, proxy.URL, "dead", 1, shortLease)
		live, _ := start(t, url, "live", 1, shortLease)
		take(t, dead, "run1")
		queue(t, dead, "run2")
		proxy.Cut()
		take(t, live, "run3")()
		awaitNoKeys(t, open(t, url))
	})
}

func TestLastWorkerToDieLeavesNoKey(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		proxy := storetest.NewProxy(t, url)
		pool, _ := start(t, proxy.URL, "dead", 1, shortLease)
		take(t, pool, "run1")
		queue(t, pool, "run2")
		proxy.Cut()
		awaitNoKeys(t, open(t, url))
	})
}

func TestPermitIsRenewedForAsLongAsItIsHeld(t *testing.T) {
	t.Parallel()
	const lease = 2 * time.Second
	server := storetest.Redis(t)
	a, _ := start(t, server.URL, "a", 1, lease)
	b, _ := start(t, server.URL, "b", 1, lease)
	take(t, a, "run2")
	expiry := func() float64 { return server.Client.ZScore(t.Context(), heldKey, "acme/run2 a 000000001").Val() }
	first := expiry()
	next := queue(t, b, "run1")
	require.Eventually(t, func() bool { return expiry() > first+float64(lease.Milliseconds()) }, patience, glance)
	assert.Empty(t, next)
}

func TestLostRepliesNeitherDoubleNorLeakAPermit(t *testing.T) {
	t.Parallel()
	server := storetest.Redis(t)
	db, proxy := open(t, server.URL), storetest.NewProxy(t, server.URL)
	pool, _ := start(t, proxy.URL, "a", 2, longLease)
	lost := proxy.LoseReply("run1")
	release := take(t, pool, "run1")
	receive(t, lost)
	awaitTickets(t, db, heldKey, "acme/run1 a 000000001")

	lost = proxy.LoseReply("released")
	release()
	receive(t, lost)
	take(t, pool, "run2")
	awaitTickets(t, db, heldKey, "acme/run2 a 000000002")
}

func TestRedisThatRestartsEmptyIsToldWhatWasHeldAndQueued(t *testing.T) {
	t.Parallel()
	const lease = 4 * time.Second
	server := storetest.Redis(t)
	pool, _ := start(t, server.URL, "a", 1, lease)
	release := take(t, pool, "run3")
	before := queue(t, pool, "run1")
	server.Kill()
	during := queue(t, pool, "run2")
	server.Start()

	db := open(t, server.URL)
	awaitTickets(t, db, heldKey, "acme/run3 a 000000001")
	awaitTickets(t, db, queuedKey, "acme/run1 a 000000002", "acme/run2 a 000000003")
	release()
	receive(t, before)()
	receive(t, during)()
	awaitNoKeys(t, db)
}

func TestWorkerThatFindsItsTicketsForgottenGrantsNothingUntilOthersCanReturn(t *testing.T) {
	t.Parallel()
	server := storetest.Redis(t)
	proxy := storetest.NewProxy(t, server.URL)
	holder, _ := start(t, server.URL, "holder", 1, longLease)
	waiter, _ := start(t, proxy.URL, "waiter", 1, longLease)
	take(t, holder, "run1")
	queue(t, waiter, "run2")
	proxy.Cut()
	require.NoError(t, server.Client.FlushAll(t.Context()).Err())
	queue(t, waiter, "run3")
	proxy.Restore()

	db := open(t, server.URL)
	awaitTickets(t, db, queuedKey, "acme/run2 waiter 000000001", "acme/run3 waiter 000000002")
	queue(t, waiter, "run4")
	awaitTickets(t, db, heldKey)
}

func TestIdlePoolAndUnlimitedProvidersSendNothing(t *testing.T) {
	t.Parallel()
	const lease = 100 * time.Millisecond
	server := storetest.Redis(t)
	proxy := storetest.NewProxy(t, server.URL)
	pool, _ := start(t, proxy.URL, "a", 1, lease)
	for _, provider := range []string{"cloud", "unlisted"} {
		release, err := pool.Acquire(t.Context(), provider, "acme", "run1", func() { t.Error("told to wait") })
		require.NoError(t, err)
		release()
	}
	time.Sleep(lease) // silence has no signal
	require.Empty(t, proxy.Commands())

	release := take(t, pool, "run1")
	next := queue(t, pool, "run2")
	require.Eventually(t, func() bool { return slices.Contains(proxy.Commands(), "subscribe") }, patience, glance)
	release()
	receive(t, next)()
	require.Eventually(t, func() bool {
		sent := len(proxy.Commands())
		time.Sleep(lease)
		return len(proxy.Commands()) == sent && len(server.Client.PubSubChannels(t.Context(), "*").Val()) == 0
	}, patience, glance)
}
