package runs

import (
	"context"
	"crypto/rand"
	"strconv"
	"time"

	"delibera/internal/store"
)

// sweepBatch is how many runs one script of upkeep handles, so that it does not stall Redis.
const sweepBatch = 200

// Sweep fails the runs that have waited too long and prunes the indexes. It also deletes
// consumers that have no jobs and have been idle for longer than dead.
//
// The first sweep, and the first after any error, also mends every unfinished run: Redis may have
// restarted with half a transition.
func (s *Store) Sweep(ctx context.Context, dead time.Duration) error {
	for skip, more := int64(0), true; more; {
		r, err := s.eval(ctx, s.scripts.sweep, rand.Text(), millis(dead), strconv.FormatInt(skip, 10))
		if err != nil {
			return err
		}
		skip, more = r.number(1), r.number(0) == sweepBatch
		if vanished := r.number(2) == 1; vanished {
			s.whole.Store(false)
		}
	}
	if s.whole.Swap(true) {
		return nil
	}
	err := s.mendAll(ctx)
	if err != nil {
		s.whole.Store(false)
	}
	return err
}

// mendAll finds runs through their jobs, and parked ones through their deadlines.
func (s *Store) mendAll(ctx context.Context) error {
	for after := "-"; ; {
		jobs, err := s.db.Client.XRangeN(ctx, s.db.Keys.Jobs, after, "+", sweepBatch).Result()
		if err != nil {
			return store.Wrap("read the jobs", err)
		}
		var args []string
		for _, job := range jobs {
			id, _ := job.Values["id"].(string)
			args, after = append(args, id, job.ID), "("+job.ID
		}
		if _, err := s.eval(ctx, s.scripts.mend, args...); err != nil {
			return err
		}
		if len(jobs) < sweepBatch {
			break
		}
	}
	err := s.eachBatch(ctx, s.db.Keys.Deadlines, func(members []string) error {
		var args []string
		for _, member := range members {
			args = append(args, member, "")
		}
		_, err := s.eval(ctx, s.scripts.mend, args...)
		return err
	})
	if err == nil {
		_, err = s.eval(ctx, s.scripts.recount)
	}
	return err
}

// Migrate converts the runs of format 1 that are not running. Only API nodes call it, because they are
// upgraded last, and they go on calling it while any of format 1 may still be queueing runs. It is
// safe to interrupt, and to run on several nodes at once.
func (s *Store) Migrate(ctx context.Context) error {
	old := s.db.Keys.Format1
	sets := []string{old.Queued, s.db.Keys.Deadlines, old.Expiries}
	if s.migrated.Load() {
		left, err := s.db.Client.Exists(ctx, old.Queued, old.Expiries).Result()
		if left == 0 {
			return store.Wrap("look for runs to migrate", err)
		}
	}
	for _, set := range sets {
		err := s.eachBatch(ctx, set, func(members []string) error {
			_, err := s.eval(ctx, s.scripts.migrate, members...)
			return err
		})
		if err != nil {
			return err
		}
	}
	s.migrated.Store(true)
	return nil
}

// eachBatch passes over a sorted set, which may change meanwhile.
func (s *Store) eachBatch(ctx context.Context, set string, do func(members []string) error) error {
	for cursor := uint64(0); ; {
		pairs, next, err := s.db.Client.ZScan(ctx, set, cursor, "", sweepBatch).Result()
		if err != nil {
			return store.Wrap("scan "+set, err)
		}
		var members []string
		for i := 0; i < len(pairs); i += 2 {
			members = append(members, pairs[i])
		}
		if len(members) > 0 {
			err = do(members)
		}
		if cursor = next; err != nil || cursor == 0 {
			return err
		}
	}
}
