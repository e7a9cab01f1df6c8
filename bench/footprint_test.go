package bench

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"delibera/bench/live"
	"delibera/bench/measure"
	"delibera/internal/server/api"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
)

// BenchmarkFootprint runs debates on the real binaries, and measures them by what
// Redis frees when it is emptied. That counts indexes, events and the
// allocator's rounding.
func BenchmarkFootprint(b *testing.B) {
	const debates, debateRounds, inputBytes, answerBytes, kib = 100, 3, 16 << 10, 2 << 10, 1 << 10
	site := live.Start(b, binaries(b), llmtest.LeanScript{Wait: 20 * time.Millisecond, AnswerBytes: answerBytes, Pieces: 1}, 1, nil)
	redis := site.Redis

	body := live.Review("Should we merge it?", inputBytes, debateRounds, api.Options{})
	cpuBefore := redisCPU(b, redis)
	var clients errgroup.Group
	clients.SetLimit(16)
	for range debates {
		clients.Go(func() error {
			id, err := site.Create(b.Context(), body)
			if err != nil {
				return err
			}
			return site.Await(b.Context(), id, "rounds", api.EventCompleted)
		})
	}
	require.NoError(b, clients.Wait())
	cpu := redisCPU(b, redis) - cpuBefore

	// The processes are stopped first, since their connections' buffers would count as memory.
	site.Close()
	testenv.Until(b, "the processes have disconnected", func() bool { return infoSum(b, redis, "Clients", "connected_clients") == 1 })
	full := infoSum(b, redis, "Memory", "used_memory")
	require.NoError(b, redis.Client.FlushAll(b.Context()).Err())
	used := (full - infoSum(b, redis, "Memory", "used_memory")) / debates / kib

	text := (inputBytes + answerBytes*float64(site.Model.Calls())/debates) / kib
	table.Add("Redis memory for a finished debate", measure.Series{used}, " KiB", measure.AtMost(1.3*text+8))
	table.Note("its input and answers", measure.Series{text}, " KiB")
	table.Note("its CPU in Redis, with one viewer", measure.Series{cpu * 1e3 / debates}, " ms")
}
