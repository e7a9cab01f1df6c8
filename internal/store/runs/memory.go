package runs

import (
	"cmp"
	"context"
	"strconv"
	"sync"
	"time"

	"delibera/internal/store"
)

// These are shares of Redis's maxmemory.
const (
	// queuedShare is the default cap on the specs of unfinished runs.
	queuedShare = 0.25
	// Above tightShare, a tenant is admitted only within its reserve, and above fullShare nobody is. The
	// rest is for the answers of the runs that were accepted.
	tightShare, fullShare = 0.75, 0.85
)

// sampleLife is how long a reading of Redis's memory serves for small runs.
const sampleLife = time.Second

// A memoryGauge keeps the last reading of Redis's memory.
type memoryGauge struct {
	mu        sync.Mutex
	readAt    time.Time
	used, max int64 // used is 0 if Redis evicts, since it is then meant to be full
}

// room returns the cap on unfinished runs' bytes, and how full Redis would be with a spec of this
// size: "full", "tight" or empty. Finished runs take memory too, so the cap alone is not enough.
func (s *Store) room(ctx context.Context, size int) (maxBytes int64, memory string) {
	g := &s.memory
	g.mu.Lock()
	stale := size > smallBytes || time.Since(g.readAt) > sampleLife
	first := g.readAt.IsZero()
	if stale && !first {
		g.readAt = time.Now() // so that concurrent callers go by the last reading
	}
	g.mu.Unlock()
	if stale {
		// If Redis cannot be asked, the enqueue is about to fail as well.
		if r, err := s.eval(ctx, s.scripts.memory); err == nil {
			g.set(r.text(0))
		}
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	switch share := float64(g.used+int64(size)) / float64(g.max); {
	case g.max == 0:
	case share > fullShare:
		memory = "full"
	case share > tightShare:
		memory = "tight"
	}
	return cmp.Or(s.opts.MaxBytes, int64(float64(g.max)*queuedShare)), memory
}

// NearlyFull reports whether Redis's memory keeps large runs from being admitted.
func (s *Store) NearlyFull(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	_, memory := s.room(ctx, smallBytes+1)
	return memory != ""
}

// set reads the reply to INFO.
func (g *memoryGauge) set(info string) {
	fields := store.InfoFields(info)
	number := func(name string) int64 {
		n, _ := strconv.ParseInt(fields[name], 10, 64)
		return n
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.readAt, g.used, g.max = time.Now(), 0, number("maxmemory")
	if fields["maxmemory_policy"] == "noeviction" {
		g.used = number("used_memory") - number("mem_not_counted_for_evict")
	}
}
