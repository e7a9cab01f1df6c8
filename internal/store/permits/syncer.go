package permits

import (
	"context"
	"time"

	"go.uber.org/zap"

	"delibera/internal/queue/run"
)

// A renewal is also the poll that finds lapsed permits and missed wake-ups.
const renewalsPerLease = 4

// A line keeps one provider's book and its ledger in step. All that changes
// during one round trip goes together in the next.
type line struct {
	ledger ledger
	book   *book
	limit  int
	period time.Duration
	log    *zap.Logger

	// grantFrom is when the other workers will have had time to write back what
	// Redis forgot. Until then this one gives out nothing.
	grantFrom     time.Time
	stopListening func() // nil unless subscribed
}

func (l *line) run(ctx context.Context) {
	defer l.leave(ctx)
	renewal := time.NewTicker(l.period)
	defer renewal.Stop()
	for {
		renew := false
		select {
		case <-ctx.Done():
			return
		case <-l.book.stirred:
		case <-renewal.C:
			renew = true
		}
		if !l.book.empty() {
			l.persist(ctx, renew)
		} else if renew {
			l.unsubscribe() // or its health checks would go on while idle
		}
	}
}

// persist syncs until Redis answers or ctx is done.
func (l *line) persist(ctx context.Context, renew bool) {
	var backoff run.Backoff
	for err := l.sync(ctx, renew); err != nil; err = l.sync(ctx, true) {
		l.book.delay()
		if backoff.First() && ctx.Err() == nil {
			l.log.Warn("new calls wait until permits can be had from Redis", zap.Error(err))
		}
		if !backoff.Wait(ctx) {
			return
		}
	}
}

func (l *line) sync(ctx context.Context, renew bool) error {
	limit := l.limit
	if time.Now().Before(l.grantFrom) {
		limit = 0
	}
	changes := l.book.changes(renew)
	holders, forgotten, err := l.ledger.sync(ctx, limit, changes)
	if err != nil {
		return err
	}
	if forgotten {
		l.grantFrom = time.Now().Add(l.period)
	}
	if waiting := l.book.settle(changes, holders); waiting && l.stopListening == nil {
		l.stopListening = l.ledger.listen(ctx, l.book.stirred)
	}
	return nil
}

func (l *line) unsubscribe() {
	if l.stopListening != nil {
		l.stopListening()
		l.stopListening = nil
	}
}

// leave sends the last releases, so that other workers need not wait out a lease.
func (l *line) leave(ctx context.Context) {
	defer l.unsubscribe()
	if l.book.empty() {
		return
	}
	if err := l.sync(context.WithoutCancel(ctx), false); err != nil {
		l.log.Warn("permits were left to lapse", zap.Error(err))
	}
}
