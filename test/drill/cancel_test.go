//go:build drill

package drill

import (
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"

	"delibera/internal/queue/run"
)

// victims is the most debates that one fault cancels.
const victims = 4

// cancelAny cancels debates whatever their state, and their workers are told.
func (f *fleet) cancelAny(random *rand.Rand) {
	f.cancel(random, f.unfinished(), victims)
}

// cancelUnheard cancels debates while their worker's subscription is cut, so that
// only the fence keeps their next answers out. A renewal would tell the worker too,
// so each debate gets a short cut of its own, and most of those fall between two.
func (f *fleet) cancelUnheard(nodes []*node) func(*rand.Rand) {
	return func(random *rand.Rand) {
		for range victims {
			jobs := f.unfinished()
			n := slices.MaxFunc(nodes, func(a, b *node) int { return len(a.share(jobs)) - len(b.share(jobs)) })
			lift := n.link.poison(dropReplies)
			f.unheard += f.cancel(random, n.share(jobs), 1)
			lift()
			time.Sleep(slowestFirstCall)
		}
	}
}

func (n *node) share(jobs []job) []job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j job) bool { return !strings.HasPrefix(j.worker, n.name) })
}

// cancel returns how many debates it ended. Others had completed by then.
func (f *fleet) cancel(random *rand.Rand, jobs []job, most int) (ended int) {
	ctx, stop := context.WithTimeout(f.t.Context(), processTimeout)
	defer stop()
	// A stream of its own, because the number of jobs depends on the machine.
	order := rand.New(rand.NewPCG(random.Uint64(), 0)).Perm(len(jobs))
	c := client{http: http.DefaultClient, nodes: f.apis}
	for _, i := range order[:min(most, len(order))] {
		id := jobs[i].id
		assert.NoError(f.t, c.repeat(ctx, func(ctx context.Context) (done bool, err error) {
			status, reply := c.send(ctx, http.MethodDelete, "/debates/"+string(id), "", http.Header{})
			defer reply.Close()
			switch status {
			case http.StatusNoContent:
				f.cancelled[id] = true
				ended++
			case http.StatusConflict:
			case http.StatusServiceUnavailable:
				return false, nil
			default:
				return false, unexpected(status, reply)
			}
			return true, nil
		}), "cancel %s", id)
	}
	return ended
}

// ending is how a debate has to end.
func (f *fleet) ending(id run.ID) run.Status {
	if f.cancelled[id] {
		return run.Cancelled
	}
	return run.Completed
}
