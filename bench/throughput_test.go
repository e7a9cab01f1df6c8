package bench

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"delibera/bench/measure"
	"delibera/internal/store/storetest"
)

const noopProducers, noopJobs = 32, 9600

// BenchmarkNoopJobs times jobs from the first enqueue until Redis holds the
// last ending.
func BenchmarkNoopJobs(b *testing.B) {
	redis := storetest.Redis(b)
	var cpu [3]measure.Series
	rate := func(i int, start starter) func() float64 {
		return func() float64 {
			require.NoError(b, redis.Client.FlushAll(b.Context()).Err())
			c := start(b, redis, func() {})
			defer c.stop()
			before := redisCPU(b, redis)
			took := pushNoopJobs(b, c)
			cpu[i] = append(cpu[i], (redisCPU(b, redis)-before)*1e6/noopJobs)
			return noopJobs / took.Seconds()
		}
	}
	got := measure.Rounds(*rounds,
		rate(0, startDelibera), rate(1, asynqWith(10*time.Millisecond, queueRetention)), rate(2, asynqWith(time.Millisecond, 0)))
	table.Add("No-op jobs a second, over asynq (retention, 10 ms poll)", got[0].Over(got[1]), "×", measure.AtLeast(1.5))
	table.Note("over asynq at its best (no retention, 1 ms poll)", got[0].Over(got[2]), "×")
	for i, name := range []string{"Delibera", "asynq", "asynq at its best"} {
		table.Note(name, got[i], "/s")
		table.Note(name+", Redis CPU a job", cpu[i], " µs")
	}
}

func pushNoopJobs(b *testing.B, c contender) time.Duration {
	b.Helper()
	began := time.Now()
	var producers errgroup.Group
	for range noopProducers {
		producers.Go(func() error {
			for range noopJobs / noopProducers {
				if err := c.enqueue(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(b, producers.Wait())
	for c.finished() < noopJobs {
		require.Less(b, time.Since(began), time.Minute, "jobs are left unfinished")
		time.Sleep(5 * time.Millisecond)
	}
	return time.Since(began)
}

// redisCPU is the processor time that the server has used, in seconds.
func redisCPU(b *testing.B, redis *storetest.Server) (seconds float64) {
	b.Helper()
	info := redis.Client.InfoMap(b.Context(), "cpu")
	for _, name := range []string{"used_cpu_sys", "used_cpu_user"} {
		part, err := strconv.ParseFloat(info.Item("CPU", name), 64)
		require.NoError(b, err)
		seconds += part
	}
	return seconds
}
