package rates

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"go.uber.org/zap"

	"delibera/internal/queue/run"
)

// pollPeriod is about how often the first request of a line asks again. Room comes from other workers'
// settlements as well as from the clock, so the wait cannot be computed.
const pollPeriod = 200 * time.Millisecond

// A line is this worker's requests for one provider. Only the first asks Redis, so workers take turns
// there, and the load on Redis does not grow with the number that wait.
type line struct {
	ledger ledger
	log    *zap.Logger
	front  chan struct{} // full while a request is first; blocked senders go in order

	mu      sync.Mutex
	delayed chan struct{} // closed while the first request has to wait
}

func newLine(ledger ledger, log *zap.Logger) *line {
	return &line{ledger: ledger, log: log, front: make(chan struct{}, 1), delayed: make(chan struct{})}
}

// wait returns once the request has been counted, or ctx is done.
func (l *line) wait(ctx context.Context, req request, waiting func()) error {
	l.mu.Lock()
	delayed := l.delayed
	l.mu.Unlock()
	for ; ; delayed = nil {
		select {
		case l.front <- struct{}{}:
			defer func() { <-l.front }()
			return l.lead(ctx, req, waiting)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-delayed:
			waiting()
		}
	}
}

// lead is the wait of the first request, whose goroutine alone may close and replace l.delayed.
func (l *line) lead(ctx context.Context, req request, waiting func()) error {
	var backoff run.Backoff
	for tries := 0; ctx.Err() == nil; tries++ {
		counted, err := l.ledger.reserve(ctx, req)
		if counted {
			return nil
		}
		if tries == 0 {
			close(l.delayed)
			defer l.endDelay()
			waiting()
		}
		pause := pollPeriod/2 + rand.N(pollPeriod)
		if err != nil {
			if backoff.First() && ctx.Err() == nil {
				l.log.Warn("new calls wait until their rate can be counted in Redis", zap.Error(err))
			}
			pause = backoff.Next()
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	go l.ledger.leave(context.WithoutCancel(ctx), req)
	return context.Cause(ctx)
}

func (l *line) endDelay() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.delayed = make(chan struct{})
}

func (l *line) settle(ctx context.Context, req request, took int) {
	if err := l.ledger.settle(ctx, req, took); err != nil {
		l.log.Debug("a request stays counted at its estimate", zap.Error(err))
	}
}
