package bench

import (
	"crypto/rand"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"delibera/bench/measure"
	"delibera/internal/queue/run"
	"delibera/internal/store/runs"
	"delibera/test/rig/storetest"
)

// A backlog is queued runs, shared equally among some tenants, in a Redis of their own.
type backlog struct {
	*runs.Store
	b      *testing.B
	worker *runs.Consumer
}

func queueBacklog(b *testing.B, size, tenants int) backlog {
	b.Helper()
	_, store := openRuns(b, storetest.Redis(b).URL)
	q := backlog{store, b, store.Consumer("bench")}
	b.Cleanup(func() { _ = q.worker.Close() })
	var writers errgroup.Group
	writers.SetLimit(queueSlots)
	for i := range size {
		writers.Go(func() error {
			_, err := q.Enqueue(b.Context(), noopSubmission(run.Tenant("tenant"+strconv.Itoa(i%tenants))))
			return err
		})
	}
	require.NoError(b, writers.Wait())
	return q
}

func (q backlog) take(count int) []run.Claim {
	claims, _, err := q.worker.Take(q.b.Context(), run.Want{Token: rand.Text(), Lease: time.Hour, Count: count})
	require.NoError(q.b, err)
	require.Len(q.b, claims, count)
	return claims
}

// BenchmarkTurns measures what fairness gives a newcomer, and what many tenants cost a claim.
func BenchmarkTurns(b *testing.B) {
	const size, samples, defaultBatch = 10_000, 100, 10
	many, one := queueBacklog(b, size, 1000), queueBacklog(b, size, 1)
	for _, count := range []int{1, defaultBatch} {
		timed := func(q backlog) func() float64 {
			return func() float64 {
				began := time.Now()
				q.take(count)
				return time.Since(began).Seconds() * 1e3
			}
		}
		var ratios, times measure.Series
		for range min(*rounds, size/samples/(defaultBatch+1)) {
			got := measure.Rounds(samples, timed(many), timed(one))
			ratios, times = append(ratios, got[0].Median()/got[1].Median()), append(times, got[0].Median())
		}
		table.Add("Claim of "+strconv.Itoa(count)+", 1,000 waiting tenants over 1", ratios, "×", measure.AtMost(1.5))
		table.Note("with 1,000", times, " ms")
	}

	crowded := queueBacklog(b, 2000, 1)
	var ahead measure.Series
	for range *rounds {
		crowded.take(defaultBatch)
		_, err := crowded.Enqueue(b.Context(), noopSubmission("newcomer"))
		require.NoError(b, err)
		before := 0
		for !slices.ContainsFunc(crowded.take(1), func(c run.Claim) bool { return c.Tenant == "newcomer" }) {
			before++
		}
		ahead = append(ahead, float64(before))
	}
	table.Add("Runs of a tenant with 2,000 queued that start before a newcomer's", ahead, "", measure.AtMost(2))
}
