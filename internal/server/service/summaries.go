package service

import (
	"context"
	"encoding/json"
	"errors"

	"go.uber.org/zap"

	"delibera/internal/engine/workflow"
	"delibera/internal/queue/run"
)

const (
	// summaryFormat is the version of a [summary]. One of another version is built again.
	summaryFormat = 1
	// summaryPage is how many entries are in memory at once. Each may hold a whole file.
	summaryPage = 16
)

// A Pager reads part of a run's log, as it is stored.
type Pager interface {
	Page(ctx context.Context, id run.ID, offset, limit int) (entries []run.Entry, total int, err error)
}

// SummaryStorage keeps one value for each run, for no longer than the run.
type SummaryStorage interface {
	// Get returns nil if there is no value.
	Get(ctx context.Context, id run.ID) ([]byte, error)
	Put(ctx context.Context, id run.ID, value []byte) error
}

// Summaries store what each session's log adds up to, so that showing a session reads only the entries
// since. A summary is only a saving: one that is missing, or does not match the log, is built again.
type Summaries struct {
	logs    Pager
	storage SummaryStorage
	log     *zap.Logger
}

// NewSummaries returns the summaries in storage.
func NewSummaries(logs Pager, storage SummaryStorage, log *zap.Logger) *Summaries {
	return &Summaries{logs: logs, storage: storage, log: log}
}

// A summary is a session's state after the first Entries of its log, of which the last has LastID.
type summary struct {
	Format  int             `json:"format"`
	Entries int             `json:"entries"`
	LastID  string          `json:"lastId"`
	State   *workflow.State `json:"state"`
}

func emptySummary() summary { return summary{Format: summaryFormat, State: workflow.NewState()} }

// Refresh returns a session's state, and stores it if the log has grown. Workers call it as a session
// goes on, so that no API node has much to read. The caller has checked the tenant.
func (s *Summaries) Refresh(ctx context.Context, id run.ID) (*workflow.State, error) {
	value, err := s.storage.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	sum := summary{State: workflow.NewState()}
	if json.Unmarshal(value, &sum) != nil || sum.Format != summaryFormat || sum.State == nil {
		sum = emptySummary()
	}
	stored := sum.Entries
	for err = s.catchUp(ctx, id, &sum); errors.Is(err, run.ErrDiverged); err = s.catchUp(ctx, id, &sum) {
		sum, stored = emptySummary(), 0
	}
	if err != nil || sum.Entries == stored {
		return sum.State, err
	}
	value, err = run.Encode(sum)
	if err == nil {
		err = s.storage.Put(ctx, id, value)
	}
	if err != nil {
		s.log.Debug("a session's summary was not stored", zap.String("runId", string(id)), zap.Error(err))
	}
	return sum.State, nil
}

// catchUp reads the rest of the log into the summary. It returns [run.ErrDiverged] if the summary has to
// be built from the start.
func (s *Summaries) catchUp(ctx context.Context, id run.ID, sum *summary) error {
	var filter run.Filter
	resumed := sum.Entries > 0
	for {
		// A page starts with the last entry that was read, to show that the log is still the same.
		page, total, err := s.logs.Page(ctx, id, max(0, sum.Entries-1), summaryPage)
		if err != nil {
			return err
		}
		if sum.Entries > 0 {
			if len(page) == 0 || page[0].ID != sum.LastID {
				return run.ErrDiverged
			}
			filter.Keep(page[0])
			page = page[1:]
		}
		for _, e := range page {
			if filter.Keep(e) {
				err = sum.State.Apply(e)
			} else if resumed {
				// The filter has not seen the earlier steps, and so may have kept repeats of those.
				err = run.ErrDiverged
			}
			if err != nil {
				return err
			}
			sum.Entries, sum.LastID = sum.Entries+1, e.ID
		}
		if sum.Entries >= total {
			return nil
		}
	}
}
