package corpus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"
)

// Sweep removes from the index what a crash or an outage left there. Searches
// never see that, so this only gives back room. Any node may call it at any time.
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

// tidy removes garbage at once. The change that made it has happened whether or
// not this works, and the catalog keeps the note for Sweep.
func (l *Library) tidy(ctx context.Context, c Corpus, g Garbage) {
	if c.Store != l.store {
		return
	}
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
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
