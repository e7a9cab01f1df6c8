package worker_test

import (
	"context"
	"encoding/json"
	"iter"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"delibera/internal/queue/run"
	"delibera/internal/queue/worker"
)

// term is how long a worker trusts a short lease.
const term = shortLease * 9 / 10

// A thawed process finds a reply and an overdue timer ready together, and may
// take either first. So does a bubble's clock, when both fall on one instant.
func TestAReplyReadAfterTheLeaseStartsNoCall(t *testing.T) {
	t.Parallel()
	for name, d := range map[string]delays{"to a claim": {claimTakes: term}, "to an append": {appendTakes: term}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			calls := 0
			for range 100 {
				d.work(t, func(ctx context.Context, _ run.Claim, j *run.Journal) (json.RawMessage, error) {
					if d.appendTakes > 0 {
						assert.NoError(t, j.Append(ctx, run.NewEntry("turn", "a")), "the entry was stored")
					}
					if ctx.Err() == nil {
						calls++
					}
					return nil, run.ErrFenced
				})
			}
			assert.Zero(t, calls)
		})
	}
}

func TestALeaseRunsFromTheClaimThatSucceeded(t *testing.T) {
	t.Parallel()
	var lasted time.Duration
	delays{downFor: term / 4}.work(t, func(ctx context.Context, _ run.Claim, _ *run.Journal) (json.RawMessage, error) {
		began := time.Now()
		<-ctx.Done()
		lasted = time.Since(began)
		return nil, ctx.Err()
	})
	assert.Equal(t, term, lasted)
}

type delays struct{ downFor, claimTakes, appendTakes time.Duration }

// work runs a worker on one job, until its lease is long over.
func (d delays) work(t *testing.T, handler worker.Handler) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*shortLease)
		defer cancel()
		q := &lateQueue{delays: d, began: time.Now()}
		require.NoError(t, worker.New(q, leased(handler), zap.NewNop()).Run(ctx))
		require.True(t, q.claimed)
	})
}

// A lateQueue delivers one job and never renews it. It stands in for Redis
// because a bubble's clock stops for a real socket.
type lateQueue struct {
	worker.Queue
	delays
	began   time.Time
	claimed bool
}

func (*lateQueue) Await(_ context.Context, _ int, block time.Duration) (int, error) {
	time.Sleep(block)
	return 0, nil
}

func (q *lateQueue) Take(_ context.Context, want run.Want) ([]run.Claim, bool, error) {
	switch {
	case time.Since(q.began) < q.downFor:
		return nil, false, run.ErrUnavailable
	case q.claimed:
		return nil, false, nil
	}
	time.Sleep(q.claimTakes)
	q.claimed = true
	return []run.Claim{{Lease: run.Lease{Token: want.Token}, Header: run.Header{Kind: kind}}}, false, nil
}

func (q *lateQueue) Append(context.Context, run.Lease, int, run.Entry, run.Usage) error {
	time.Sleep(q.appendTakes)
	return nil
}

func (*lateQueue) Renew(context.Context, []run.Lease) ([]string, error) {
	return nil, run.ErrUnavailable
}

func (*lateQueue) Signals(context.Context) iter.Seq[run.Signal] {
	return func(func(run.Signal) bool) {}
}

func (*lateQueue) Lines(context.Context) ([]run.Line, error) { return nil, nil }

func (*lateQueue) Empty(context.Context) bool { return false }
