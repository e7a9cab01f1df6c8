package llm

import "time"

// A Pass admits one attempt. Its holder says how the attempt went, and always closes it. Only the
// first report counts.
type Pass struct {
	Name string

	pauses *Pauses
	run    string
	probe  *pause // nil unless the attempt is a probe
	// afterBreaks says that the probe is of a pause which broken replies caused.
	afterBreaks bool
	endTurn     func()
	settled     bool
}

// Stale reports that the name has been paused since the pass was given.
func (s *Pass) Stale() bool {
	paused, _ := s.pauses.State(s.Name)
	return paused && s.probe == nil
}

// Answered says that the server is at work. After a probe, that ends the pause.
func (s *Pass) Answered() {
	s.settle(func() {
		delete(s.pauses.broken, s.Name)
		if s.probe != nil {
			delete(s.pauses.byName, s.Name)
			s.changed("")
		}
	})
}

// Failed says what was wrong with the attempt. It reports whether the fault is the server's, so that
// the caller should ask for another pass and not count the attempt.
func (s *Pass) Failed(fault *Error) (outage bool) {
	switch fault.Fault {
	case Unavailable, Denied:
		outage = fault.Fault == Unavailable || s.pauses.policy.AwaitOperator
		s.settle(func() {
			if outage {
				s.pause(fault)
			}
		})
	case Broken, TimedOut:
		s.settle(func() {
			outage = s.probe != nil
			if s.pauses.broken[s.Name] == nil {
				s.pauses.broken[s.Name] = map[string]bool{}
			}
			s.pauses.broken[s.Name][s.run] = true
			if outage || len(s.pauses.broken[s.Name]) >= brokenRuns {
				s.pause(fault)
			}
		})
	default:
		s.Answered()
	}
	return outage
}

// Close ends an attempt that showed nothing about the server. After a report it does nothing.
func (s *Pass) Close() { s.settle(func() {}) }

// pause begins a pause, or lengthens the one that was probed. Calls that were in flight when it
// began add nothing to it.
func (s *Pass) pause(fault *Error) {
	switch {
	case s.probe != nil:
		s.probe.fail(fault)
	case s.pauses.find(s.Name) == nil:
		at := &pause{since: time.Now()}
		at.fail(fault)
		s.pauses.byName[s.Name] = at
		s.changed(fault.Error())
	}
}

func (s *Pass) changed(cause string) {
	if s.pauses.policy.Changed != nil {
		s.pauses.policy.Changed(s.Name, cause)
	}
}

// settle makes the pass's one change under the lock, and wakes the calls that wait for its probe.
func (s *Pass) settle(change func()) {
	if s.settled {
		return
	}
	s.settled = true
	if s.endTurn != nil {
		s.endTurn()
	}
	s.pauses.mu.Lock()
	defer s.pauses.mu.Unlock()
	change()
	if s.probe != nil {
		close(s.probe.probed)
		s.probe.prober, s.probe.probed = "", nil
	}
}
