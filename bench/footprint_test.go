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
	"delibera/test/rig/stack"
	"delibera/test/rig/testenv"
)

const footprintDebates, footprintInput, footprintAnswer = 100, 16 << 10, 2 << 10

// watchDebates runs debates of three rounds on the programs, each with one viewer, and returns the
// milliseconds of Redis's processor time for each.
func watchDebates(b *testing.B, programs stack.Binaries) (*live.Site, float64) {
	b.Helper()
	site := live.Start(b, programs, llmtest.LeanScript{Wait: 20 * time.Millisecond, AnswerBytes: footprintAnswer, Pieces: 1}, 1, nil)
	body := live.Review("Should we merge it?", footprintInput, 3, api.Options{})
	before := redisCPU(b, site.Redis)
	var clients errgroup.Group
	clients.SetLimit(16)
	for range footprintDebates {
		clients.Go(func() error {
			id, err := site.Create(b.Context(), body)
			if err != nil {
				return err
			}
			return site.Await(b.Context(), id, "rounds", api.EventCompleted)
		})
	}
	require.NoError(b, clients.Wait())
	return site, (redisCPU(b, site.Redis) - before) * 1e3 / footprintDebates
}

// BenchmarkRedisCPU compares what a whole debate costs Redis with what it did in the first release.
func BenchmarkRedisCPU(b *testing.B) {
	released := stack.Released(b, "..")
	cpu := func(programs stack.Binaries) func() float64 {
		return func() float64 {
			site, ms := watchDebates(b, programs)
			site.Close()
			return ms
		}
	}
	got := measure.Rounds(*rounds, cpu(binaries(b)), cpu(released))
	table.Add("Redis CPU for a debate with one viewer, over the first release's", got[0].Over(got[1]), "×", measure.AtMost(0.5))
	table.Note("now", got[0], " ms")
	table.Note("in the first release", got[1], " ms")
}

// BenchmarkFootprint runs debates on the real binaries, and measures them by what
// Redis frees when it is emptied. That counts indexes, events and the
// allocator's rounding.
func BenchmarkFootprint(b *testing.B) {
	const debates, kib = footprintDebates, 1 << 10
	site, _ := watchDebates(b, binaries(b))
	redis := site.Redis

	// The processes are stopped first, since their connections' buffers would count as memory.
	site.Close()
	testenv.Until(b, "the processes have disconnected", func() bool { return infoSum(b, redis, "Clients", "connected_clients") == 1 })
	full := infoSum(b, redis, "Memory", "used_memory")
	require.NoError(b, redis.Client.FlushAll(b.Context()).Err())
	used := (full - infoSum(b, redis, "Memory", "used_memory")) / debates / kib

	text := (footprintInput + footprintAnswer*float64(site.Model.Calls())/debates) / kib
	table.Add("Redis memory for a finished debate", measure.Series{used}, " KiB", measure.AtMost(1.3*text+8))
	table.Note("its input and answers", measure.Series{text}, " KiB")
}
