package bench

import (
	"crypto/rand"
	"flag"
	"fmt"
	"strconv"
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

// A debate is a code review: five seats for three rounds, and the chairman.
const (
	debateSeats, debateRounds = 5, 3
	debateCalls               = debateSeats*debateRounds + 1
	inputBytes, answerBytes   = 16 << 10, 2 << 10
)

var (
	pieces = flag.Int("pieces", 16, "how many pieces a model streams its answer in")
	many   = flag.Int("debates", 500, "how many debates run at once")
)

func startSite(b *testing.B, script llmtest.LeanScript, workers, slots int) *live.Site {
	b.Helper()
	return live.Start(b, binaries(b), script, workers, testenv.Env{"DELIBERA_WORKER_CONCURRENCY": strconv.Itoa(slots)})
}

func answering(wait time.Duration) llmtest.LeanScript {
	return llmtest.LeanScript{Wait: wait, AnswerBytes: answerBytes, Pieces: *pieces}
}

// runDebates posts n debates, spread evenly over a time. It returns the time of each,
// from its POST to its terminal event, divided by what its model calls alone must take.
func runDebates(b *testing.B, site *live.Site, n int, spread time.Duration) measure.Series {
	b.Helper()
	body := live.Review("Should this be merged?", inputBytes, debateRounds, api.Options{})
	ratios, before := make(measure.Series, n), site.Model.Calls()
	clients, ctx := errgroup.WithContext(b.Context())
	for i := range n {
		clients.Go(func() error {
			time.Sleep(spread * time.Duration(i) / time.Duration(n))
			began := time.Now()
			id, err := site.With("Idempotency-Key", rand.Text()).Create(ctx, body)
			if err == nil {
				err = site.Await(ctx, id, "rounds", api.EventCompleted)
			}
			ratios[i] = float64(time.Since(began)) / float64((debateRounds+1)*site.Model.Script.Wait)
			return err
		})
	}
	require.NoError(b, clients.Wait())
	require.EqualValues(b, n*debateCalls, site.Model.Calls()-before, "calls were skipped or repeated")
	return ratios
}

func usage(b *testing.B, node live.Node) live.Usage {
	b.Helper()
	u, err := node.Usage(b.Context())
	require.NoError(b, err)
	return u
}

// BenchmarkOneDebate measures what the product adds to the models' own time.
func BenchmarkOneDebate(b *testing.B) {
	site := startSite(b, answering(200*time.Millisecond), 1, 16)
	runDebates(b, site, 1, 0) // opens connections and loads scripts
	spent := func() float64 {
		return usage(b, site.API).CPUSeconds + usage(b, site.Workers[0]).CPUSeconds + redisCPU(b, site.Redis)
	}
	before := spent()
	got := measure.Rounds(*rounds, func() float64 { return runDebates(b, site, 1, 0)[0] })
	table.Add("One debate, over its calls of 200 ms", got[0], "×", measure.AtMost(1.03))
	table.Note("CPU in the API, the worker and Redis", measure.Series{(spent() - before) * 1e3 / float64(*rounds)}, " ms")
}

// BenchmarkManyDebates gives one new worker a slot for each. Those that arrive
// over one call's time are still all in flight together for three calls.
func BenchmarkManyDebates(b *testing.B) {
	const wait = 5 * time.Second
	b.Run("steady", func(b *testing.B) { runMany(b, "posted over 5 s", wait, wait) })
	b.Run("burst", func(b *testing.B) { runMany(b, "posted in one instant", wait, 0) })
}

func runMany(b *testing.B, posted string, wait, spread time.Duration) {
	b.Helper()
	const mostRounds = 3 // each takes over 20 s
	n := float64(*many)
	var p99, p50, memory, workerCPU, apiCPU, storeCPU, connections, repeats measure.Series
	for range min(*rounds, mostRounds) {
		site := startSite(b, answering(wait), 1, *many)
		worker := site.Workers[0]
		idle, idleAPI := usage(b, worker), usage(b, site.API)
		peak, ended := make(chan float64, 1), make(chan struct{})
		go func() { peak <- worker.PeakResident(b.Context(), ended) }()
		ratios := runDebates(b, site, *many, spread)
		close(ended)

		p99, p50 = append(p99, ratios.Quantile(0.99)), append(p50, ratios.Median())
		memory = append(memory, (<-peak-idle.Resident)/n/(1<<20))
		workerCPU = append(workerCPU, (usage(b, worker).CPUSeconds-idle.CPUSeconds)*1e3/n)
		apiCPU = append(apiCPU, (usage(b, site.API).CPUSeconds-idleAPI.CPUSeconds)*1e3/n)
		storeCPU = append(storeCPU, redisCPU(b, site.Redis)*1e3/n)
		connections = append(connections, float64(site.Model.Connections())/n)
		repeats = append(repeats, float64(site.Repeats()))
		site.Close()
		site.Redis.Kill()
	}
	table.Add(fmt.Sprintf("%d debates %s: 99th percentile, over their calls of 5 s", *many, posted), p99, "×", measure.AtMost(1.05))
	table.Note("median", p50, "×")
	table.Note("worker CPU a debate", workerCPU, " ms")
	table.Note("API CPU a debate, with its viewer", apiCPU, " ms")
	table.Note("Redis CPU a debate", storeCPU, " ms")
	table.Note("provider connections a debate, for 16 calls", connections, "")
	table.Note("requests repeated after a 503", repeats, "")
	table.Add(fmt.Sprintf("%d debates %s: worker's peak resident memory for each", *many, posted), memory, " MiB", measure.AtMost(1))
}

// BenchmarkWorkers clears a backlog that keeps every slot busy for the same time.
// The slots are few, so that they and not the processor are the limit.
func BenchmarkWorkers(b *testing.B) {
	const slots, turns = 2, 2
	rate := func(workers int) func() float64 {
		site := startSite(b, answering(500*time.Millisecond), workers, slots)
		runDebates(b, site, workers*slots, 0) // opens connections and loads scripts
		return func() float64 {
			began, n := time.Now(), workers*slots*turns
			runDebates(b, site, n, 0)
			return float64(n) / time.Since(began).Seconds()
		}
	}
	got := measure.Rounds(*rounds, rate(1), rate(4))
	table.Add("Debates a second, 4 workers over 1, with 2 slots each and calls of 500 ms", got[1].Over(got[0]), "×", measure.AtLeast(3.8))
	table.Note("1 worker", got[0], "/s")
	table.Note("4 workers", got[1], "/s")
}
