package runs_test

import (
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/test/rig/storetest"
)

// together makes n calls at once, so that the store batches them.
func together(n int, call func(i int) error) []error {
	errs, start := make([]error, n), make(chan struct{})
	var callers sync.WaitGroup
	for i := range n {
		callers.Go(func() {
			<-start
			errs[i] = call(i)
		})
	}
	close(start)
	callers.Wait()
	return errs
}

func tally(errs []error) map[error]int {
	counts := map[error]int{}
	for _, err := range errs {
		counts[err]++
	}
	return counts
}

func (f *fixture) total(status run.Status) int {
	f.t.Helper()
	_, all := f.list(acme, run.Query{Status: status})
	_, general := f.list(acme, run.Query{Status: status, Template: "general"})
	assert.Equal(f.t, all, general)
	return all
}

func TestABatchIsAdmittedOnlyAsFarAsThereIsRoom(t *testing.T) {
	opts := defaults()
	opts.MaxLen, opts.TenantMax = 12, 7
	onBoth(t, opts, func(t *testing.T, f *fixture) {
		enqueue := func(tenant run.Tenant) map[error]int {
			return tally(together(30, func(int) error {
				_, err := f.Enqueue(t.Context(), submission(tenant))
				return err
			}))
		}
		assert.Equal(t, map[error]int{nil: 7, run.ErrTenantFull: 23}, enqueue(acme))
		assert.Equal(t, map[error]int{nil: 5, run.ErrQueueFull: 25}, enqueue("other"))
		assert.Equal(t, 12, f.queued())
	})
}

func TestBatchesSurviveLostRepliesAndFlushedScripts(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		const n = 30
		proxy := storetest.NewProxy(t, url)
		f := open(t, proxy.URL, defaults())
		troubled := func(word string, call func(i int) error) {
			require.NoError(t, f.db.Client.ScriptFlush(t.Context()).Err())
			lost := proxy.LoseReply(word)
			assert.Equal(t, map[error]int{nil: n}, tally(together(n, call)))
			<-lost
		}
		troubled("call 20", func(i int) error {
			sub := submission(acme)
			sub.Label = "call " + strconv.Itoa(i)
			_, err := f.Enqueue(t.Context(), sub)
			return err
		})
		assert.Equal(t, n, f.total(run.Pending))

		want := wanting(n)
		lost := proxy.LoseReply(want.Token)
		leases := f.takeAs(f.worker, want)
		<-lost
		require.Len(t, leases, n)
		assert.Equal(t, run.Backlog{Running: n}, f.backlog())

		// Callers fall out of step, so a batch holds turns and endings alike.
		troubled(leases[20].Token, func(i int) error {
			assert.NoError(t, f.tryAppend(leases[i].Lease, 0, turn("a")))
			return f.tryAppend(leases[i].Lease, 1, completed())
		})
		assert.Equal(t, []int{0, 0, n}, []int{f.total(run.Pending), f.total(run.Running), f.total(run.Completed)})
		assert.Zero(t, f.backlog())
		assert.Zero(t, f.queued())
		for _, lease := range leases {
			assert.Equal(t, turn("a").Usage, f.state(lease.Run).Usage)
		}
	})
}

func TestADamagedRunFailsOnlyItsOwnCall(t *testing.T) {
	onBoth(t, defaults(), func(t *testing.T, f *fixture) {
		const n, damaged = 20, 10
		leases := make([]run.Lease, n)
		for i := range leases {
			leases[i] = f.start()
		}
		require.NoError(t, f.db.Client.Set(t.Context(), f.db.Keys.Log+string(leases[damaged].Run), "not a list", 0).Err())
		errs := together(n, func(i int) error { return f.tryAppend(leases[i], 0, completed()) })
		assert.ErrorContains(t, errs[damaged], "WRONGTYPE")
		assert.Equal(t, n-1, tally(errs)[nil])
		assert.Equal(t, n-1, f.total(run.Completed))
		assert.Equal(t, 1, f.queued())
	})
}
