//go:build drill

package drill

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"delibera/test/rig/testenv"
)

// A load is a number of clients that each post one debate after another. Every third debate stops for an
// approval, which its client gives.
type load struct {
	fleet   *fleet
	ctx     context.Context
	numbers atomic.Int64
	stopped atomic.Bool
	clients sync.WaitGroup

	mu     sync.Mutex
	visits []visit
}

func (f *fleet) newLoad() *load {
	ctx, cancel := context.WithTimeout(f.t.Context(), 2*time.Minute)
	l := &load{fleet: f, ctx: ctx}
	f.t.Cleanup(func() {
		cancel()
		l.clients.Wait()
	})
	return l
}

func (l *load) start(clients int) {
	postSlots := make(chan struct{}, clients)
	for range clients {
		l.clients.Go(func() {
			for !l.stopped.Load() && l.ctx.Err() == nil {
				number := int(l.numbers.Add(1))
				c := l.fleet.newDebate(number)
				c.gated = number%3 == 0
				c.run(l.ctx, postSlots)
				l.record(c)
			}
		})
	}
}

// post posts debates that nobody watches yet.
func (l *load) post(n int, gated bool) (posted []*client) {
	for range n {
		c := l.fleet.newDebate(int(l.numbers.Add(1)))
		c.gated = gated
		require.NoError(l.fleet.t, c.repeat(l.ctx, c.post))
		posted = append(posted, c)
	}
	return posted
}

// watch follows posted debates to their ends, and approves those that stop for it.
func (l *load) watch(posted []*client) {
	var watchers sync.WaitGroup
	for _, c := range posted {
		watchers.Go(func() {
			c.err = c.repeat(l.ctx, c.watch)
			l.record(c)
		})
	}
	watchers.Wait()
}

func (l *load) record(c *client) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.visits = append(l.visits, c.visit)
}

// awaitProgress returns once some more of the clients' debates have ended.
func (l *load) awaitProgress() {
	target := l.fleet.seen.ended.Load() + 3
	testenv.Until(l.fleet.t, "more debates end", func() bool { return l.fleet.seen.ended.Load() >= target })
}

// finish lets each client end its debate, and checks the drill's four counts.
func (l *load) finish() *audit {
	l.stopped.Store(true)
	l.clients.Wait()
	a := l.fleet.audit(l.visits)
	a.assertZeros()
	return a
}
