package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"delibera/bench/measure"
	"delibera/internal/queue/run"
	"delibera/internal/store/runs"
	"delibera/test/rig/storetest"
)

const historyPage = 20

// A history is one tenant's finished debates, in a Redis of their own.
type history struct {
	*runs.Store
	ids []run.ID
}

// fillHistory stores n debates. A tenth are cancelled, and only the oldest page
// of those has the template "rare", which a scan would be slowest to find.
func fillHistory(b *testing.B, n int) history {
	b.Helper()
	_, store := openRuns(b, storetest.Redis(b).URL)
	h := history{Store: store}
	var writers errgroup.Group
	writers.SetLimit(queueSlots)
	for i := range n {
		sub, cancelled := noopSubmission("acme"), i%10 == 0
		if !cancelled {
			sub.Entries = []run.Entry{run.NewEntry(run.TypeCompleted, run.StepEnd)}
		} else if i < 10*historyPage {
			sub.Template = "rare"
		}
		h.ids = append(h.ids, sub.ID)
		writers.Go(func() error {
			if _, err := h.Enqueue(b.Context(), sub); err != nil || !cancelled {
				return err
			}
			return h.Cancel(b.Context(), sub.Tenant, sub.ID)
		})
	}
	require.NoError(b, writers.Wait())
	return h
}

// page fails unless the query fills its page, so that both sizes do equal work.
func (h history) page(ctx context.Context, q run.Query) error {
	q.Kind, q.Limit = "debate", historyPage
	states, _, err := h.List(ctx, "acme", q)
	if err == nil && len(states) != historyPage {
		return fmt.Errorf("%+v found %d debates", q, len(states))
	}
	return err
}

// BenchmarkHistory times the store's calls with 100,000 debates stored and with
// 1,000, alternating between the two.
func BenchmarkHistory(b *testing.B) {
	const samples = 50
	ctx := b.Context()
	large, small := fillHistory(b, 100_000), fillHistory(b, 1000)
	for _, call := range []struct {
		name string
		do   func(history) error
	}{
		{"List", func(h history) error { return h.page(ctx, run.Query{}) }},
		{"List, a middle page", func(h history) error { return h.page(ctx, run.Query{Offset: len(h.ids) / 2}) }},
		{"List by status", func(h history) error { return h.page(ctx, run.Query{Status: run.Cancelled}) }},
		{"List by template", func(h history) error { return h.page(ctx, run.Query{Template: "rare"}) }},
		{"List by both", func(h history) error { return h.page(ctx, run.Query{Template: "rare", Status: run.Cancelled}) }},
		{"Get", func(h history) error {
			_, err := h.Get(ctx, "acme", h.ids[rand.N(len(h.ids))])
			return err
		}},
		{"Enqueue", func(h history) error {
			_, err := h.Enqueue(ctx, noopSubmission("acme"))
			return err
		}},
	} {
		timed := func(h history) func() float64 {
			return func() float64 {
				began := time.Now()
				require.NoError(b, call.do(h))
				return time.Since(began).Seconds() * 1e3
			}
		}
		var ratios, times measure.Series
		for range *rounds {
			got := measure.Rounds(samples, timed(large), timed(small))
			ratios, times = append(ratios, got[0].Median()/got[1].Median()), append(times, got[0].Median())
		}
		table.Add(call.name+", 100,000 debates over 1,000", ratios, "×", measure.AtMost(1.5))
		table.Note("with 100,000", times, " ms")
	}
}
