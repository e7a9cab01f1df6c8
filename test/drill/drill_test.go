//go:build drill

package drill

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

var (
	seed    = flag.Uint64("seed", 1, "decides the faults, their targets and pauses, and the model's delays")
	debates = flag.Int("debates", 1000, "how many debates to post")
	bound   = flag.Duration("bound", 15*time.Minute, "debates that have not ended by then count as lost")
	bin     = flag.String("bin", "", "an absolute path to a directory with api and worker in it, instead of building them")
)

const (
	template = "architecture-decision"
	rounds   = 3
	// crowd is how many clients are at work at once. MAXLEN ~ trims only whole
	// blocks of 100 entries, so it takes well over twice the cap to show that
	// admission is what keeps jobs from being trimmed.
	crowd = 4 * queueCap
	// posters is how many of them post at once: enough to race for the last place
	// in the queue, and few enough that retries do not swamp a small machine.
	posters = 16
	// stall is how long the drill goes on with no debate ending.
	stall = 12 * lease
)

func TestDrill(t *testing.T) {
	require.Greater(t, *debates, queueCap+1, "-debates must overfill the queue")
	ledger := newLedger(*seed)
	fleet := newFleet(t, llmtest.NewServer(t, debatetest.Script(ledger.respond)).URL)

	began := time.Now()
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, *bound, errors.New("the time bound passed"))
	defer cancel()
	var (
		seen   traffic
		visits []visit
		busy   sync.WaitGroup
		// firstPass ends when every kind of fault has happened.
		firstPass sync.WaitGroup
	)
	lanes := fleet.lanes()
	firstPass.Add(len(lanes))
	busy.Go(func() {
		defer stop(nil)
		visits = visitAll(ctx, fleet.apis, &seen, firstPass.Wait)
	})
	busy.Go(func() { stopWhenStalled(ctx, stop, &seen) })

	// Scale up from zero, once the queue is full or has taken the whole crowd.
	for seen.refused.Load() == 0 && seen.accepted.Load() < int64(min(*debates-1, crowd)) && ctx.Err() == nil {
		sleep(ctx, 10*time.Millisecond)
	}
	for _, worker := range fleet.workers {
		worker.start()
	}
	for i, lane := range lanes {
		random := rand.New(rand.NewPCG(*seed, uint64(i)))
		busy.Go(func() { fleet.injectFaults(ctx, random, lane, &seen, sync.OnceFunc(firstPass.Done)) })
	}
	busy.Wait()

	fmt.Printf("seed %d, %d debates, cap %d, %v\n", *seed, *debates, queueCap, time.Since(began).Round(time.Second))
	report(t, fleet.audit(t, ledger, visits), &seen, slices.Concat(lanes...))
}

// visitAll runs every client. It starts the last only when beforeLast has returned.
func visitAll(ctx context.Context, nodes []*node, seen *traffic, beforeLast func()) []visit {
	transport := &http.Transport{MaxIdleConnsPerHost: crowd}
	defer transport.CloseIdleConnections()
	visits := make([]visit, *debates)
	places, postSlots := make(chan struct{}, crowd), make(chan struct{}, posters)
	var clients sync.WaitGroup
	for i := range visits {
		if i == len(visits)-1 {
			beforeLast()
		}
		places <- struct{}{}
		clients.Go(func() {
			defer func() { <-places }()
			c := client{
				visit: visit{question: fmt.Sprintf("debate %d", i+1)},
				http:  &http.Client{Transport: transport}, nodes: nodes, next: i, traffic: seen,
			}
			c.run(ctx, postSlots)
			visits[i] = c.visit
		})
	}
	clients.Wait()
	return visits
}

// stopWhenStalled ends the drill when no debate ends for a while, so that a lost one is reported soon.
func stopWhenStalled(ctx context.Context, stop context.CancelCauseFunc, seen *traffic) {
	for ended, since := int64(0), time.Now(); sleep(ctx, time.Second); {
		if now := seen.ended.Load(); now > ended {
			ended, since = now, time.Now()
		} else if time.Since(since) > stall {
			stop(fmt.Errorf("no debate ended for %v", stall))
		}
	}
}

// audit reads Redis directly, and so believes nothing that an API node says.
func (f *fleet) audit(t *testing.T, ledger *ledger, visits []visit) *audit {
	a := &audit{t: t, fleet: f, ledger: ledger}
	known := map[string]bool{}
	for _, v := range visits {
		known["delibera:state:"+string(v.id)] = true
		lines, err := f.redis.Client.LRange(t.Context(), "delibera:log:"+string(v.id), 0, -1).Result()
		require.NoError(t, err)
		log := make([]run.Entry, len(lines))
		for i, line := range lines {
			require.NoError(t, json.Unmarshal([]byte(line), &log[i]))
		}
		status, err := f.redis.Client.HGet(t.Context(), "delibera:state:"+string(v.id), "status").Result()
		if !errors.Is(err, redis.Nil) {
			require.NoError(t, err)
		}
		a.check(v, log, run.Status(status))
	}
	keys, err := f.redis.Client.Keys(t.Context(), "delibera:state:*").Result()
	require.NoError(t, err)
	for _, key := range keys {
		if !known[key] {
			a.rounds.addf("%s is a debate that no client was told of: a repeated post doubled it", key)
		}
	}
	return a
}

func report(t *testing.T, a *audit, seen *traffic, faults []*fault) {
	line := func(name string, n int) { fmt.Printf("  %-40s %6d\n", name, n) }
	happened := func(name string, n int) {
		line(name, n)
		assert.Positive(t, n, "the drill proves too little without %q; raise -debates", name)
	}
	never := func(name string, found violations) {
		const examples = 5
		line(name, len(found))
		if len(found) > 0 {
			t.Errorf("%s, such as:\n%s", name, strings.Join(found[:min(examples, len(found))], "\n"))
		}
	}

	fmt.Println("Faults injected")
	for _, f := range faults {
		happened(f.name, f.times)
	}
	fmt.Println("Traffic")
	happened("posts refused with 429", int(seen.refused.Load()))
	line("requests that met 503 or no node", int(seen.unavailable.Load()))
	happened("streams resumed midway", int(seen.resumed.Load()))
	line("debates cancelled", len(a.fleet.cancelled))
	happened("  unheard by their worker", a.fleet.unheard)
	line("model calls", a.ledger.total())
	line("answers stored", a.stored)
	happened("calls repeated in flight", a.inFlight)
	line("  sent by a worker as it thawed", a.thawed)
	fmt.Println("Must be 0")
	never("debates lost", a.lost)
	never("rounds missed or doubled", a.rounds)
	never("terminal events other than one", a.endings)
	never("stored turns called again", a.calledAgain)
}
