package corpus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"
)

// Sweep removes the chunks that a crash or an outage left in the index. Searches never see them, so this
// only frees space. Any node may call it at any time.
func (l *Library) Sweep(ctx context.Context) error {
	for {
		due, err := l.catalog.Due(ctx, l.store)
		if err != nil || len(due) == 0 {
			return err
		}
		var failure error
		for _, g := range due {
			if err := l.remove(ctx, g); err != nil {
				failure = fmt.Errorf("sweep corpus %s: %w", g.Corpus, err)
			}
			if errors.Is(failure, ErrUnavailable) {
				break
			}
		}
		if failure != nil {
			return failure
		}
	}
}

// removeNow removes garbage without waiting for a sweep. A failure is only logged, because the caller's
// change has already been made and the catalog still lists the garbage for Sweep.
func (l *Library) removeNow(ctx context.Context, c Corpus, g Garbage) {
	if c.Store != l.store {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if err := l.remove(ctx, g); err != nil {
		l.log.Warn("old chunks stay in the vector store until a later sweep", zap.String("corpus", string(c.ID)), zap.Error(err))
	}
}

func (l *Library) remove(ctx context.Context, g Garbage) (err error) {
	if g.Orphaned {
		err = l.index.Drop(ctx, g.Corpus)
	} else {
		err = l.index.Delete(ctx, g.Corpus, g.Version)
	}
	if err != nil {
		return err
	}
	return l.catalog.Clear(ctx, l.store, g)
}
