package bench

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"delibera/bench/measure"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

// BenchmarkPickup times one job at a time, from the start of its enqueue to the
// start of its handler.
func BenchmarkPickup(b *testing.B) {
	const samples = 100
	redis := storetest.Redis(b)
	pickup := func(start starter) func() float64 {
		return func() float64 {
			require.NoError(b, redis.Client.FlushAll(b.Context()).Err())
			handled := make(chan time.Time, 1)
			c := start(b, redis, func() { handled <- time.Now() })
			defer c.stop()
			var waits measure.Series
			for range samples {
				// A fixed pause would keep meeting the same moment of a poll.
				time.Sleep(asynqPolling.poll + rand.N(asynqPolling.poll))
				began := time.Now()
				require.NoError(b, c.enqueue(0))
				waits = append(waits, (<-handled).Sub(began).Seconds()*1e3)
			}
			return waits.Median()
		}
	}
	got := measure.Rounds(*rounds, pickup(startDelibera), pickup(asynqPolling.start))
	table.Add("Pickup from an idle queue, over asynq (10 ms poll)", got[0].Over(got[1]), "×", measure.AtMost(0.2))
	table.Note("Delibera", got[0], " ms")
	table.Note("asynq", got[1], " ms")
}

// BenchmarkIdleWorker counts all that Redis executes, in scripts too, for the
// worker binary on its default settings.
func BenchmarkIdleWorker(b *testing.B) {
	// The window is as long as the slowest of the worker's loops, the sweep.
	const settle, window = 2 * time.Second, 30 * time.Second
	ours, theirs := storetest.Redis(b), storetest.Redis(b)
	binaries(b).StartWorker(b, testenv.Env{
		"DELIBERA_REDIS_URL": ours.URL, "DELIBERA_PROVIDER": "simulated", "DELIBERA_OPS_ADDR": "127.0.0.1:0", "DELIBERA_OUTPUT_DIR": "",
	})
	defer asynqPolling.start(b, theirs, func() {}).stop()

	time.Sleep(settle)
	for _, redis := range []*storetest.Server{ours, theirs} {
		require.NoError(b, redis.Client.ConfigResetStat(b.Context()).Err())
	}
	time.Sleep(window)
	rate := func(redis *storetest.Server) measure.Series {
		commands := infoSum(b, redis, "Stats", "total_commands_processed") - 1 // the reset counts itself
		require.Positive(b, commands, "the worker is not running")
		return measure.Series{commands / window.Seconds()}
	}
	table.Add("Redis commands from an idle worker", rate(ours), "/s", measure.AtMost(2))
	table.Note("asynq (10 ms poll)", rate(theirs), "/s")
}
