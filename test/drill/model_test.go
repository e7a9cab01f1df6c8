//go:build drill

package drill

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"delibera/internal/engine/council"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

const (
	// keyPrefix and a node's name make its provider key, which tells the model who calls.
	keyPrefix        = "key-of-"
	slowestFirstCall = 900 * time.Millisecond
)

// A step is one answer that one debate needs. The chairman's has round 0.
type step struct {
	question string
	round    int
	role     council.Role
}

func (s step) String() string { return fmt.Sprintf("%s, round %d, %s", s.question, s.round, s.role) }

// A call is one request for a step. No two calls get the same answer, so a log
// shows which of them was stored.
type call struct {
	worker  string
	started time.Time
	answer  string
}

// A ledger is the model's own record of what it was asked.
type ledger struct {
	seed    uint64
	refused atomic.Int64 // calls with a revoked key, which cost nothing

	mu    sync.Mutex
	calls map[step][]call
	// revoked is the start of the names of the workers whose keys are refused, or empty for none.
	revoked string
}

func newLedger(seed uint64) *ledger { return &ledger{seed: seed, calls: map[step][]call{}} }

func (l *ledger) respond(ask debatetest.Ask) llmtest.Response {
	s := step{question: ask.Question, round: ask.Round, role: ask.Role}
	worker := strings.TrimPrefix(ask.Header.Get("Authorization"), "Bearer "+keyPrefix)
	l.mu.Lock()
	if l.revoked != "" && strings.HasPrefix(worker, l.revoked) {
		l.mu.Unlock()
		l.refused.Add(1)
		return llmtest.Response{Status: http.StatusUnauthorized, Error: "the key was revoked"}
	}
	earlier := len(l.calls[s])
	answer := fmt.Sprintf("Answer %d to %s.", earlier+1, s)
	l.calls[s] = append(l.calls[s], call{worker: worker, started: time.Now(), answer: answer})
	l.mu.Unlock()

	reply := ask.Reply()
	reply.Argument, reply.Rationale = answer, answer
	response := reply.Response()
	response.Delay = l.delay(answer, earlier == 1)
	return response
}

func (l *ledger) revoke(workers string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.revoked = workers
}

// delay is uneven, so that a fault finds rounds half stored. A step's second
// call is slower still: that leaves the log open to a stale worker's write, and
// lets one of two workers on a debate fall far enough behind to ask for a stored step.
func (l *ledger) delay(answer string, second bool) time.Duration {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(answer)) // a hash never fails
	random := rand.New(rand.NewPCG(l.seed, hash.Sum64()))
	if second {
		return between(random, 500*time.Millisecond, 2500*time.Millisecond)
	}
	return between(random, 50*time.Millisecond, slowestFirstCall)
}

func (l *ledger) callsFor(s step) []call {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.calls[s]
}

func (l *ledger) total() (n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, calls := range l.calls {
		n += len(calls)
	}
	return n
}

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}
