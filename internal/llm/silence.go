package llm

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// quietTime is how long a server may be silent before the run says that it is waiting for it.
const quietTime = 30 * time.Second

var errStalled = errors.New("the server fell silent")

// A silence times the gaps in one reply.
type silence struct {
	limit time.Duration // 0 for none
	show  func(cause string)
	drop  context.CancelCauseFunc

	mu    sync.Mutex
	timer *time.Timer
	last  time.Time // zero once the reply has ended
	shown bool
}

// watchSilence returns a context that ends with errStalled after a gap of limit. A shorter gap
// is only shown.
func watchSilence(ctx context.Context, limit time.Duration, show func(cause string)) (context.Context, *silence) {
	ctx, drop := context.WithCancelCause(ctx)
	s := &silence{limit: limit, show: show, drop: drop, last: time.Now()}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(s.nextCheck(0), s.check)
	return ctx, s
}

// nextCheck is the time until a gap, which has lasted so long, needs attention.
func (s *silence) nextCheck(gap time.Duration) time.Duration {
	wait := quietTime - gap%quietTime
	if s.limit > 0 {
		return min(wait, s.limit-gap)
	}
	return wait
}

func (s *silence) check() {
	s.mu.Lock()
	defer s.mu.Unlock()
	gap := time.Since(s.last)
	switch {
	case s.last.IsZero():
		return
	case s.limit > 0 && gap >= s.limit:
		s.drop(errStalled)
		return
	case gap >= quietTime:
		s.shown = true
		s.show(fmt.Sprintf("silent for %s", gap.Round(time.Second)))
	}
	s.timer.Reset(s.nextCheck(gap))
}

// heard starts the gap again.
func (s *silence) heard() { s.restart(time.Now()) }

func (s *silence) stop() {
	s.restart(time.Time{})
	s.timer.Stop()
	s.drop(nil)
}

func (s *silence) restart(at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last = at
	if s.shown {
		s.shown = false
		s.show("")
	}
}
