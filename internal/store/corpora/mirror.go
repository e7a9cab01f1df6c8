package corpora

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/semaphore"

	"delibera/internal/corpus"
)

// mirrors are this process's copies of the corpora that it searched last. Together they never
// exceed the budget: a corpus that does not fit is copied in part.
type mirrors struct {
	budget int64
	// loading bounds the segments that are being read, which the budget does not count yet.
	loading *semaphore.Weighted

	mu     sync.Mutex
	recent *simplelru.LRU[corpus.ID, *mirror]
	bytes  int64
}

// A mirror is the copy of one corpus.
type mirror struct {
	id corpus.ID
	// lock guards the next three fields, so that one search loads while the others wait.
	lock   *semaphore.Weighted
	loaded map[corpus.Version]*segment
	// ordered has the segment for each version in live. Both are nil unless all are in memory.
	live    []corpus.Version
	ordered []*segment

	// These are guarded by mirrors.mu.
	bytes    int64
	searches int
}

type loader func(ctx context.Context, id corpus.ID, versions []corpus.Version, keep func(*segment)) error

func newMirrors(budget int64) *mirrors {
	const maxCorpora, loadsAtOnce = 4096, 4
	ms := &mirrors{budget: budget, loading: semaphore.NewWeighted(loadsAtOnce)}
	// It fails only for a size below 1.
	ms.recent, _ = simplelru.NewLRU(maxCorpora, func(_ corpus.ID, m *mirror) { ms.bytes -= m.bytes })
	return ms
}

// segments returns the segments of a query's versions, and loads only those that are not in memory. Of one
// that there is no room for, it returns a summary. What a failed or cancelled load has read is kept for the next.
func (ms *mirrors) segments(ctx context.Context, m *mirror, q corpus.Query, load loader) ([]*segment, error) {
	if err := m.lock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer m.lock.Release(1)
	// The versions are compared, not the revision, which a failover can repeat.
	if slices.Equal(m.live, q.Live) {
		return m.ordered, nil
	}
	if err := ms.loading.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer ms.loading.Release(1)

	terms, summaries := slices.Compact(hashes(q.Text)), map[corpus.Version]*segment{}
	err := load(ctx, m.id, ms.keepOnly(m, q.Live), func(s *segment) {
		if ms.resize(m, s.bytes) {
			m.loaded[s.version] = s
		} else {
			summaries[s.version] = s.summary(terms, q.Vector)
		}
	})
	if err != nil {
		return nil, err
	}
	ordered := make([]*segment, len(q.Live))
	for i, version := range q.Live {
		ordered[i] = cmp.Or(m.loaded[version], summaries[version])
	}
	if len(summaries) == 0 {
		m.live, m.ordered = slices.Clone(q.Live), ordered
	}
	return ordered, nil
}

// keepOnly drops a mirror's segments that are not live, and returns the live versions that it lacks.
func (ms *mirrors) keepOnly(m *mirror, live []corpus.Version) (lacking []corpus.Version) {
	stale := m.loaded
	m.loaded, m.live, m.ordered = make(map[corpus.Version]*segment, len(live)), nil, nil
	for _, version := range live {
		if s, ok := stale[version]; ok {
			m.loaded[version] = s
			delete(stale, version)
		} else {
			lacking = append(lacking, version)
		}
	}
	for _, s := range stale {
		ms.resize(m, -s.bytes)
	}
	return lacking
}

// open returns a corpus's mirror. Until it is closed it is not evicted for room, since the search
// would keep its memory in use anyway.
func (ms *mirrors) open(id corpus.ID) *mirror {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	m, ok := ms.recent.Get(id)
	if !ok {
		m = &mirror{id: id, lock: semaphore.NewWeighted(1)}
		ms.recent.Add(id, m)
	}
	m.searches++
	return m
}

func (ms *mirrors) close(m *mirror) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	m.searches--
}

// resize changes a mirror's size, and evicts idle ones to make room. It reports false, and leaves the
// size alone, if there is still no room.
func (ms *mirrors) resize(m *mirror, change int) bool {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if present, _ := ms.recent.Peek(m.id); present != m {
		return false // It was dropped during the search.
	}
	fits := func() bool { return ms.bytes+int64(change) <= ms.budget }
	if !fits() {
		for _, oldest := range ms.recent.Values() {
			if oldest.searches == 0 && !fits() {
				ms.recent.Remove(oldest.id)
			}
		}
	}
	if !fits() {
		return false
	}
	ms.bytes += int64(change)
	m.bytes += int64(change)
	return true
}

func (ms *mirrors) forget(id corpus.ID) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	ms.recent.Remove(id)
}
