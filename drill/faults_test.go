//go:build drill

package drill

import (
	"context"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
)

// pastLease is long enough for another worker to take over, and short enough
// that it is still at work when the first one comes back.
const pastLease = lease*5/4 + 250*time.Millisecond

// A fault breaks something, and returns once it has put it back.
type fault struct {
	name   string
	inject func(*rand.Rand)
	times  int
}

// lanes run side by side, so that faults overlap. Each process belongs to one.
func (f *fleet) lanes() [][]*fault {
	crashing, stalling := f.workers[:workers/2], f.workers[workers/2:]
	return [][]*fault{
		{
			{name: "worker SIGKILL", inject: oneOf(crashing, (*node).crash)},
			{name: "worker SIGTERM", inject: oneOf(crashing, (*node).roll)},
			{name: "API node SIGKILL", inject: oneOf(f.apis, (*node).crash)},
			{name: "API node SIGTERM", inject: oneOf(f.apis, (*node).roll)},
			{name: "Redis replies dropped", inject: f.loseReplies},
			{name: "Redis SIGKILL", inject: f.crashRedis},
		},
		{
			{name: "worker SIGSTOP past its lease", inject: oneOf(stalling, (*node).freeze)},
			{name: "worker's commands held past its lease", inject: oneOf(stalling, (*node).partition)},
		},
	}
}

// deal injects every fault once, in a random order, and starts again. It keeps pace
// with the debates and not with the clock: on a slow machine a debate would
// otherwise meet five faults between two answers, and is then meant to fail.
func deal(ctx context.Context, random *rand.Rand, lane []*fault, seen *traffic) {
	const debatesPerFault = 20
	for due := int64(0); ; {
		for _, i := range random.Perm(len(lane)) {
			for seen.ended.Load() < due && ctx.Err() == nil {
				sleep(ctx, 10*time.Millisecond)
			}
			if !sleep(ctx, between(random, 300*time.Millisecond, 1500*time.Millisecond)) {
				return
			}
			due += debatesPerFault
			lane[i].inject(random)
			lane[i].times++
		}
	}
}

func oneOf(nodes []*node, do func(*node)) func(*rand.Rand) {
	return func(random *rand.Rand) { do(nodes[random.IntN(len(nodes))]) }
}

func (n *node) freeze() {
	require.NoError(n.t, n.process.Signal(syscall.SIGSTOP))
	time.Sleep(pastLease)
	require.NoError(n.t, n.process.Signal(syscall.SIGCONT))
}

// partition makes writes that were sent under a good lease arrive under
// another's. No clock in the worker can stop those; only the fence can.
func (n *node) partition() {
	defer n.link.poison(holdCommands)()
	time.Sleep(pastLease)
}

func (f *fleet) loseReplies(random *rand.Rand) {
	for _, n := range slices.Concat(f.apis, f.workers[:workers/2]) {
		defer n.link.poison(dropReplies)()
	}
	time.Sleep(between(random, 200*time.Millisecond, 800*time.Millisecond))
}

func (f *fleet) crashRedis(random *rand.Rand) {
	f.redis.Kill()
	time.Sleep(between(random, 100*time.Millisecond, time.Second))
	f.redis.Start()
}
