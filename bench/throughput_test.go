package bench

import (
	"flag"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"delibera/bench/measure"
	"delibera/test/rig/storetest"
)

const noopProducers = 32

var (
	jobsEach = flag.Int("jobs", 800, "how many no-op jobs each producer sends in a round")
	tenants  = flag.Int("tenants", 4, "how many tenants the producers of no-op jobs belong to")
)

// BenchmarkNoopJobs times jobs from the first enqueue until Redis has stored the
// last ending.
func BenchmarkNoopJobs(b *testing.B) {
	redis := storetest.Redis(b)
	jobs := float64(noopProducers * *jobsEach)
	var inRedis, inGo [3]measure.Series
	rate := func(i int, start starter) func() float64 {
		return func() float64 {
			require.NoError(b, redis.Client.FlushAll(b.Context()).Err())
			c := start(b, redis, func() {})
			defer c.stop()
			redisBefore, goBefore := redisCPU(b, redis), ownCPU(b)
			took := pushNoopJobs(b, c)
			inRedis[i] = append(inRedis[i], (redisCPU(b, redis)-redisBefore)*1e6/jobs)
			inGo[i] = append(inGo[i], (ownCPU(b)-goBefore)*1e6/jobs)
			return jobs / took.Seconds()
		}
	}
	got := measure.Rounds(*rounds, rate(0, startDelibera), rate(1, asynqPolling.start), rate(2, asynqAtItsBest.start))
	table.Add("No-op jobs a second, over asynq (retention, 10 ms poll)", got[0].Over(got[1]), "×", measure.AtLeast(1.5))
	table.Note("over asynq at its best", got[0].Over(got[2]), "×")
	for i, name := range []string{"Delibera", "asynq", "asynq at its best"} {
		table.Note(name, got[i], "/s")
		table.Note(name+", CPU a job in Redis", inRedis[i], " µs")
		table.Note(name+", CPU a job in Go", inGo[i], " µs")
	}
}

func pushNoopJobs(b *testing.B, c contender) time.Duration {
	b.Helper()
	began := time.Now()
	var producers errgroup.Group
	for producer := range noopProducers {
		producers.Go(func() error {
			for range *jobsEach {
				if err := c.enqueue(producer); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(b, producers.Wait())
	for c.finished() < noopProducers**jobsEach {
		require.Less(b, time.Since(began), 5*time.Minute, "jobs are left unfinished")
		time.Sleep(5 * time.Millisecond)
	}
	return time.Since(began)
}

// redisCPU is the processor time that the server has used, in seconds.
func redisCPU(b *testing.B, redis *storetest.Server) float64 {
	b.Helper()
	return infoSum(b, redis, "CPU", "used_cpu_sys", "used_cpu_user")
}

// infoSum adds up figures from one section of INFO.
func infoSum(b *testing.B, redis *storetest.Server, section string, names ...string) (sum float64) {
	b.Helper()
	info := redis.Client.InfoMap(b.Context(), section)
	for _, name := range names {
		part, err := strconv.ParseFloat(info.Item(section, name), 64)
		require.NoError(b, err)
		sum += part
	}
	return sum
}

// ownCPU is the processor time that this process has used, in seconds.
func ownCPU(b *testing.B) float64 {
	b.Helper()
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}
