package llm

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

const (
	// longestPause is the most time between two probes, whatever the server asks for.
	longestPause = 12 * time.Second
	// forgetAfter is how long a pause lasts once no call comes to probe it.
	forgetAfter = 30 * time.Second
	// brokenRuns is how many runs in a row must get a broken reply before the fault is taken to be
	// the server's, and not that of their requests.
	brokenRuns = 3
)

// Pauses keeps the models that this worker cannot call at present. One call at a time goes to such
// a model, as a probe, and the pause ends when a probe gets a reply. Anything else that can have an
// outage may be kept here too, under a name that no model has.
//
// Each worker goes by what it has seen itself, so one with a bad key or a bad network stops no other.
type Pauses struct {
	policy PausePolicy

	mu     sync.Mutex
	byName map[string]*pause
	// broken has the runs whose attempts have broken since the last reply began.
	broken map[string]map[string]bool
}

// A PausePolicy says how long calls wait. With the zero value, none does.
type PausePolicy struct {
	// Patience is how long a run waits for a model that is down or limiting the rate.
	Patience time.Duration
	// AwaitOperator makes runs wait, with no limit, for a fault that only an operator can mend.
	AwaitOperator bool
	// Probes keeps workers from probing a provider at the same time. It may be nil.
	Probes Probes
	// Changed, if set, is told when a pause begins, and with an empty cause when it ends.
	Changed func(name, cause string)
}

type pause struct {
	fault    *Error
	since    time.Time
	failedAt time.Time
	failures int
	next     time.Time // of the next probe

	prober string        // the run whose probe is in flight
	probed chan struct{} // closed when that probe ends; nil if there is none
}

// NewPauses returns a record in which nothing is paused.
func NewPauses(policy PausePolicy) *Pauses {
	return &Pauses{policy: policy, byName: map[string]*pause{}, broken: map[string]map[string]bool{}}
}

// State reports whether a name is paused, and if so whether a probe is due.
func (p *Pauses) State(name string) (paused, due bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := p.find(name)
	return at != nil, at != nil && at.due()
}

// Causes gives the cause of each pause, by name.
func (p *Pauses) Causes() map[string]string {
	p.mu.Lock()
	defer p.mu.Unlock()
	causes := map[string]string{}
	for _, name := range slices.Collect(maps.Keys(p.byName)) {
		if at := p.find(name); at != nil {
			causes[name] = at.fault.Error()
		}
	}
	return causes
}

// find returns a name's pause, or nil. The caller holds the lock.
func (p *Pauses) find(name string) *pause {
	at := p.byName[name]
	if at != nil && at.probed == nil && time.Since(at.next) > forgetAfter {
		delete(p.byName, name)
		return nil
	}
	return at
}

func (at *pause) due() bool { return at.probed == nil && !time.Now().Before(at.next) }

func (at *pause) fail(fault *Error) {
	at.fault, at.failedAt, at.failures = fault, time.Now(), at.failures+1
	at.next = at.failedAt.Add(min(backoff(at.failures)+fault.RetryAfter, longestPause))
}

// backoff doubles from half a second to a ceiling. The jitter keeps the calls
// that failed together from coming back together.
func backoff(failures int) time.Duration {
	const first = 500 * time.Millisecond
	limit := min(first<<min(failures-1, 8), longestPause)
	return limit/2 + rand.N(limit/2)
}
