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

// maxCancelled is the most debates that one fault cancels.
const maxCancelled = 4

// cancelAny cancels debates whatever their state, and their workers are told.
func (f *fleet) cancelAny(random *rand.Rand) {
	f.cancel(random, f.unfinished(), maxCancelled)
}

// cancelUnheard cancels debates while their worker's subscription is cut, so that only the check in
// Redis keeps their next answers out of the log. A lease renewal would also tell the worker, so each
// debate gets a short cut of its own, and most of those fall between two renewals.
func (f *fleet) cancelUnheard(nodes []*node) func(*rand.Rand) {
	return func(random *rand.Rand) {
		for range maxCancelled {
			jobs := f.unfinished()
			n := slices.MaxFunc(nodes, func(a, b *node) int { return len(a.ownJobs(jobs)) - len(b.ownJobs(jobs)) })
			lift := n.link.addToxic(dropReplies)
			f.unheard += f.cancel(random, n.ownJobs(jobs), 1)
			lift()
			time.Sleep(slowestFirstCall)
		}
	}
}

func (n *node) ownJobs(jobs []job) []job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j job) bool { return !strings.HasPrefix(j.worker, n.name) })
}

// cancel returns how many debates it ended. Others had completed by then.
func (f *fleet) cancel(random *rand.Rand, jobs []job, most int) (ended int) {
	ctx, stop := context.WithTimeout(f.t.Context(), processTimeout)
	defer stop()
	// This has its own generator, so that the number of jobs does not change the later faults.
	order := rand.New(rand.NewPCG(random.Uint64(), 0)).Perm(len(jobs))
	for _, i := range order[:min(most, len(order))] {
		status, err := f.client(jobs[i].tenant).ask(ctx, http.MethodDelete, "/debates/"+string(jobs[i].id), "", nil)
		switch status {
		case http.StatusNoContent:
			f.cancelled[jobs[i].id] = true
			ended++
		case http.StatusConflict:
		case http.StatusNotFound: // Redis lost it before it was acknowledged; the audit finds any other
		default:
			assert.Failf(f.t, "a cancellation failed", "%s: status %d: %v", jobs[i].id, status, err)
		}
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
