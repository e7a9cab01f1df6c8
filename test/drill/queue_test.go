//go:build drill

package drill

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/internal/store/runs"
)

// A job is a queued or running debate, as Redis has it.
type job struct {
	id       run.ID
	tenant   run.Tenant
	worker   string
	attempts int
}

// unfinished waits out a Redis that another lane has killed.
func (f *fleet) unfinished() []job {
	ctx, cancel := context.WithTimeout(f.t.Context(), processTimeout)
	defer cancel()
	for {
		jobs, err := f.readJobs(ctx)
		if err == nil || !sleep(ctx, 50*time.Millisecond) {
			require.NoError(f.t, err)
			return jobs
		}
	}
}

func (f *fleet) readJobs(ctx context.Context) ([]job, error) {
	client := f.primary.Load().Client
	entries, err := client.XRange(ctx, f.prefix+"jobs", "-", "+").Result()
	if err != nil {
		return nil, err
	}
	jobs, states := make([]job, len(entries)), make([]*redis.SliceCmd, len(entries))
	pipe := client.Pipeline()
	for i, entry := range entries {
		id, _ := entry.Values["id"].(string)
		jobs[i].id, states[i] = run.ID(id), pipe.HMGet(ctx, f.prefix+"state:"+id, "tenant", "worker", "attempts")
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	for i, reply := range states {
		var state struct {
			Tenant   string `redis:"tenant"`
			Worker   string `redis:"worker"`
			Attempts int    `redis:"attempts"`
		}
		if err := reply.Scan(&state); err != nil {
			return nil, err
		}
		jobs[i].tenant, jobs[i].worker, jobs[i].attempts = run.Tenant(state.Tenant), state.Worker, state.Attempts
	}
	return slices.DeleteFunc(jobs, func(j job) bool { return j.tenant == "" }), nil // half of a torn enqueue
}

// canTakeAFault reports whether every debate has attempts to spare, because one
// that runs out of them is meant to fail. Before this is next true, a debate can
// lose the attempt that it is on, which may be doomed already, and one to a fault
// in each of the two lanes. It keeps one more for a fault that costs two.
func (f *fleet) canTakeAFault() bool {
	const spare = 4
	return !slices.ContainsFunc(f.unfinished(), func(j job) bool { return j.attempts+spare > runs.MaxAttempts })
}
