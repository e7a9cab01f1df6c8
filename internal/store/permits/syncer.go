package permits

import (
	"context"
	"time"

	"go.uber.org/zap"

	"delibera/internal/queue/run"
)

// Each renewal also finds expired permits, and grants whose wake-up message was lost.
const renewalsPerLease = 4

// A syncer keeps this worker's tickets for one provider in step with the semaphore in Redis.
// Changes made during one round trip are sent together in the next. The goroutine in run owns
// its mutable fields.
type syncer struct {
	semaphore semaphore
	tickets   *ticketSet
	limit     int
	period    time.Duration
	log       *zap.Logger

	// grantFrom is when the other workers will have had time to write back tickets that Redis
	// lost. Until then this worker grants no permit.
	grantFrom     time.Time
	stopListening func() // nil unless subscribed
}

func (s *syncer) run(ctx context.Context) {
	defer s.shutDown(ctx)
	renewal := time.NewTicker(s.period)
	defer renewal.Stop()
	for {
		renew := false
		select {
		case <-ctx.Done():
			return
		case <-s.tickets.syncNeeded:
		case <-renewal.C:
			renew = true
		}
		if !s.tickets.empty() {
			s.syncWithRetry(ctx, renew)
		} else if renew {
			s.unsubscribe() // an idle subscription would keep sending health checks
		}
	}
}

// syncWithRetry syncs until Redis answers or ctx is done.
func (s *syncer) syncWithRetry(ctx context.Context, renew bool) {
	var backoff run.Backoff
	for err := s.sync(ctx, renew); err != nil; err = s.sync(ctx, true) {
		s.tickets.markDelayed()
		if backoff.First() && ctx.Err() == nil {
			s.log.Warn("new calls wait until permits can be had from Redis", zap.Error(err))
		}
		if !backoff.Wait(ctx) {
			return
		}
	}
}

func (s *syncer) sync(ctx context.Context, renew bool) error {
	limit := s.limit
	if time.Now().Before(s.grantFrom) {
		limit = 0
	}
	changes := s.tickets.changes(renew)
	grants, lost, err := s.semaphore.sync(ctx, limit, changes)
	if err != nil {
		return err
	}
	if lost {
		s.grantFrom = time.Now().Add(s.period)
	}
	if waiting := s.tickets.confirm(changes, grants); waiting && s.stopListening == nil {
		s.stopListening = s.semaphore.listen(ctx, s.tickets.syncNeeded)
	}
	return nil
}

func (s *syncer) unsubscribe() {
	if s.stopListening != nil {
		s.stopListening()
		s.stopListening = nil
	}
}

// shutDown sends the last releases, so that other workers need not wait out a lease.
func (s *syncer) shutDown(ctx context.Context) {
	defer s.unsubscribe()
	if s.tickets.empty() {
		return
	}
	if err := s.sync(context.WithoutCancel(ctx), false); err != nil {
		s.log.Warn("permits were left to lapse", zap.Error(err))
	}
}
