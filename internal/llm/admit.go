package llm

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// briefOutage is how long calls wait in place for an outage to end. After that they return [Paused].
const briefOutage = 5 * time.Second

// A Caller is a run that asks to make an attempt.
type Caller struct {
	Run string
	// Since is when the run was queued. Its patience counts from then, or from the start of the outage.
	Since time.Time
	// Waiting is told why the caller waits, and is given an empty cause when the wait ends.
	Waiting func(name, cause string)
}

// Paused is the error of a call that can go on only when one of its models is back. Nothing has
// failed, and the same call should be made again then.
type Paused struct {
	Names []string
	Cause string
	// Until is when the caller's patience ends. It is zero if it never does.
	Until time.Time
}

func (p *Paused) Error() string { return p.Cause }

// Admit returns a pass for the first of the names that may be tried. If none may, it waits out a
// brief outage, and returns [Paused] for a longer one. Its error is a [Failure] for a name that has
// outlasted the caller's patience.
func (p *Pauses) Admit(ctx context.Context, caller Caller, names ...string) (*Pass, error) {
	for ctx.Err() == nil {
		pass, delay, err := p.choose(caller, names)
		switch {
		case err != nil:
			return nil, err
		case pass == nil:
			delay.wait(ctx, caller)
		case pass.probe == nil || pass.takeTurn(ctx):
			return pass, nil
		}
	}
	return nil, context.Cause(ctx)
}

// choose returns one of three things: a pass, a wait after which to choose again, or an error.
func (p *Pauses) choose(caller Caller, names []string) (*Pass, *delay, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, name := range names {
		at := p.find(name)
		switch {
		case at == nil:
			return &Pass{Name: name, pauses: p, run: caller.Run}, nil, nil
		// No run gives a model up on the strength of a failure from before it was queued.
		case at.due(), at.probed == nil && p.outOfPatience(at, caller) && at.failedAt.Before(caller.Since):
			at.prober, at.probed = caller.Run, make(chan struct{})
			return &Pass{Name: name, pauses: p, run: caller.Run, probe: at, afterBreaks: at.fault.Fault == Broken || at.fault.Fault == TimedOut}, nil, nil
		// The best model gets a second try, so that one 429 does not change who answers.
		case i == 0 && at.failures == 1 && at.brief() && !p.outOfPatience(at, caller):
			return nil, p.delay(name, caller), nil
		}
	}
	wait, err := p.chooseWait(caller, names)
	return nil, wait, err
}

// chooseWait decides for a caller whose names are all paused.
func (p *Pauses) chooseWait(caller Caller, names []string) (*delay, error) {
	var soonest *delay
	paused := &Paused{Names: names}
	var causes []string
	for _, name := range names {
		at := p.byName[name]
		// A run that is probing keeps its slot anyway, so its other calls wait for the result.
		probing := at.probed != nil && at.prober == caller.Run
		if p.outOfPatience(at, caller) && !probing && !at.failedAt.Before(caller.Since) {
			cause := fmt.Sprintf("still unavailable after %s: %s", p.policy.Patience, at.fault)
			return nil, Failure{Model: name, Fault: Unavailable, Cause: cause}
		}
		if probing || at.brief() {
			if d := p.delay(name, caller); soonest == nil || earlier(d.until, soonest.until) {
				soonest = d
			}
		}
		if end := p.patienceEnds(at, caller); earlier(end, paused.Until) {
			paused.Until = end
		}
		causes = append(causes, fmt.Sprintf("%s is paused, backing off: %s", name, at.fault))
	}
	if soonest != nil {
		return soonest, nil
	}
	paused.Cause = strings.Join(causes, "; ")
	return nil, paused
}

// brief reports an outage that may yet end within [briefOutage].
func (at *pause) brief() bool {
	end := at.since.Add(briefOutage)
	return at.fault.Fault != Denied && at.next.Before(end) && time.Now().Before(end)
}

// patienceEnds is zero for a pause that only an operator can end.
func (p *Pauses) patienceEnds(at *pause, caller Caller) time.Time {
	switch {
	case at.fault.Fault == Denied:
		return time.Time{}
	case caller.Since.After(at.since):
		return caller.Since.Add(p.policy.Patience)
	default:
		return at.since.Add(p.policy.Patience)
	}
}

func (p *Pauses) outOfPatience(at *pause, caller Caller) bool {
	end := p.patienceEnds(at, caller)
	return !end.IsZero() && !time.Now().Before(end)
}

// earlier compares two times, of which zero means never.
func earlier(a, b time.Time) bool { return !a.IsZero() && (b.IsZero() || a.Before(b)) }

// A delay lasts until a time, or until a probe ends. Either may be absent.
type delay struct {
	name, cause string
	until       time.Time
	probed      <-chan struct{}
}

func (p *Pauses) delay(name string, caller Caller) *delay {
	at := p.byName[name]
	d := &delay{name: name, cause: "backing off: " + at.fault.Error(), probed: at.probed}
	switch {
	case at.probed == nil:
		d.until = at.next
		if end := p.patienceEnds(at, caller); earlier(end, d.until) {
			d.until = end
		}
	case at.prober != caller.Run:
		d.until = at.since.Add(briefOutage)
	}
	return d
}

func (d *delay) wait(ctx context.Context, caller Caller) {
	caller.Waiting(d.name, d.cause)
	defer caller.Waiting(d.name, "")
	var timer <-chan time.Time
	if !d.until.IsZero() {
		timer = time.After(time.Until(d.until))
	}
	select {
	case <-timer:
	case <-d.probed:
	case <-ctx.Done():
	}
}

// Probes lets one worker at a time probe a provider.
type Probes interface {
	// Begin reports whether this worker may probe now. If so, it must call end afterwards.
	Begin(ctx context.Context, provider string) (end func(), ok bool)
}

// takeTurn makes a probe the only one of all workers, or else puts it off.
func (s *Pass) takeTurn(ctx context.Context) bool {
	if s.pauses.policy.Probes == nil {
		return true
	}
	provider, _, _ := strings.Cut(s.Name, "/")
	end, ok := s.pauses.policy.Probes.Begin(ctx, provider)
	if ok {
		s.endTurn = end
		return true
	}
	s.settle(func() {
		// The other worker's probe stands in for this one.
		s.probe.failedAt = time.Now()
		s.probe.next = s.probe.failedAt.Add(backoff(1) + rand.N(time.Second))
	})
	return false
}
