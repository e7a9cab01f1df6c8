package bench

import (
	"flag"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"delibera/bench/live"
	"delibera/bench/measure"
	"delibera/e2e/stack"
	"delibera/internal/api"
	"delibera/internal/store/storetest"
)

// A debate is a code review: five seats for three rounds, and the chairman.
const (
	debateSeats, debateRounds = 5, 3
	debateCalls               = debateSeats*debateRounds + 1
	inputBytes, answerBytes   = 16 << 10, 2 << 10
)

var (
	pieces = flag.Int("pieces", 16, "how many pieces a model streams its answer in")
	burst  = flag.Int("burst", 500, "how many debates are posted at once")
)

// A venue is the real binaries on a Redis and a model server of their own.
type venue struct {
	*live.Site
	redis *storetest.Server
	model *live.Model
	wait  time.Duration
}

func openVenue(b *testing.B, script live.Script, workers, slots int) venue {
	b.Helper()
	v := venue{redis: storetest.Redis(b), model: live.StartModel(script), wait: script.Wait}
	b.Cleanup(v.model.Close)
	var err error
	v.Site, err = live.Start(b.Context(), binaries(b), v.redis.Addr, v.model, stack.Env{"DELIBERA_WORKER_CONCURRENCY": strconv.Itoa(slots)})
	require.NoError(b, err)
	b.Cleanup(v.Close)
	for range workers {
		require.NoError(b, v.AddWorker(b.Context()))
	}
	return v
}

func answering(wait time.Duration) live.Script {
	return live.Script{Wait: wait, AnswerBytes: answerBytes, Pieces: *pieces}
}

// debate posts n debates at once. It returns the time of each, from its POST to
// its terminal event, over the time that its model calls alone must take.
func (v venue) debate(b *testing.B, n int) measure.Series {
	b.Helper()
	body := live.Review("Should this be merged?", inputBytes, debateRounds, api.Options{})
	ratios, before := make(measure.Series, n), v.model.Calls()
	clients, ctx := errgroup.WithContext(b.Context())
	for i := range n {
		clients.Go(func() error {
			began := time.Now()
			id, err := v.Create(ctx, body, nil)
			if err == nil {
				err = v.Await(ctx, id, "rounds", api.EventCompleted)
			}
			ratios[i] = float64(time.Since(began)) / float64((debateRounds+1)*v.wait)
			return err
		})
	}
	require.NoError(b, clients.Wait())
	require.EqualValues(b, n*debateCalls, v.model.Calls()-before, "calls were skipped or repeated")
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
	v := openVenue(b, answering(200*time.Millisecond), 1, 16)
	v.debate(b, 1) // opens connections and loads scripts
	got := measure.Rounds(*rounds, func() float64 { return v.debate(b, 1)[0] })
	table.Add("One debate, over its calls of 200 ms", got[0], "×", measure.AtMost(1.03))
}

// BenchmarkManyDebates posts a burst to one new worker, which has a slot for each.
func BenchmarkManyDebates(b *testing.B) {
	debates := float64(*burst)
	var p99, p50, memory, cpu, apiCPU, connections measure.Series
	for range *rounds {
		v := openVenue(b, answering(5*time.Second), 1, *burst)
		idle, idleAPI, peak := usage(b, v.Workers[0]), usage(b, v.API), make(chan float64, 1)
		ended := make(chan struct{})
		go func() { peak <- v.Workers[0].PeakResident(b.Context(), ended) }()
		ratios := v.debate(b, *burst)
		close(ended)

		p99, p50 = append(p99, ratios.Quantile(0.99)), append(p50, ratios.Median())
		memory = append(memory, (<-peak-idle.Resident)/debates/(1<<20))
		cpu = append(cpu, (usage(b, v.Workers[0]).CPUSeconds-idle.CPUSeconds)*1e3/(debates*debateCalls))
		apiCPU = append(apiCPU, (usage(b, v.API).CPUSeconds-idleAPI.CPUSeconds)*1e3/debates)
		connections = append(connections, float64(v.model.Connections())/(debates*debateSeats))
		v.Close()
		v.redis.Kill()
	}
	table.Add(fmt.Sprintf("%d debates at once, 99th percentile, over their calls of 5 s", *burst), p99, "×", measure.AtMost(1.05))
	table.Note("median", p50, "×")
	table.Note("worker CPU a call", cpu, " ms")
	table.Note("API CPU a debate", apiCPU, " ms")
	table.Note("provider connections opened, over calls in flight", connections, "×")
	table.Add("Worker's peak resident memory a debate", memory, " MiB", measure.AtMost(1))
}

// BenchmarkWorkers clears a backlog that keeps every slot busy for the same time.
func BenchmarkWorkers(b *testing.B) {
	const slots, turns = 4, 4
	rate := func(workers int) func() float64 {
		v := openVenue(b, answering(200*time.Millisecond), workers, slots)
		v.debate(b, workers*slots) // opens connections and loads scripts
		return func() float64 {
			began, n := time.Now(), workers*slots*turns
			v.debate(b, n)
			return float64(n) / time.Since(began).Seconds()
		}
	}
	got := measure.Rounds(*rounds, rate(1), rate(4))
	table.Add("Debates a second, 4 workers over 1, with 4 slots each", got[1].Over(got[0]), "×", measure.AtLeast(3.8))
	table.Note("1 worker", got[0], "/s")
	table.Note("4 workers", got[1], "/s")
}
