package corpora

import (
	"context"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"delibera/internal/corpus"
)

// mirrors are this process's copies of the corpora that it searched last.
type mirrors struct {
	budget int

	mu     sync.Mutex
	recent *simplelru.LRU[corpus.ID, *mirror]
	bytes  int
}

// A mirror is the copy of one corpus.
type mirror struct {
	// lock guards the next three fields, so that one search loads while the others wait. It is a
	// channel so that a search can stop waiting when its context ends.
	lock   chan struct{}
	loaded map[corpus.Version]*segment
	// ordered has the segment for each version in live. Both are nil until a load succeeds.
	live    []corpus.Version
	ordered []*segment

	bytes int // guarded by mirrors.mu
}

type loader func(ctx context.Context, id corpus.ID, versions []corpus.Version, keep func(*segment)) error

func newMirrors(budget int) *mirrors {
	const maxCorpora = 4096
	ms := &mirrors{budget: budget}
	// It fails only for a size below 1.
	ms.recent, _ = simplelru.NewLRU(maxCorpora, func(_ corpus.ID, m *mirror) { ms.bytes -= m.bytes })
	return ms
}

// segments returns the segments of a query's versions, and loads only those that are not in
// memory. What a failed or cancelled load has read is kept for the next.
func (ms *mirrors) segments(ctx context.Context, q corpus.Query, load loader) ([]*segment, error) {
	m := ms.get(q.Corpus)
	select {
	case m.lock <- struct{}{}:
		defer func() { <-m.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// The versions are compared, not the revision, which a failover can repeat.
	if slices.Equal(m.live, q.Live) {
		return m.ordered, nil
	}
	defer ms.updateSize(q.Corpus, m)

	had := m.loaded
	m.loaded, m.live, m.ordered = make(map[corpus.Version]*segment, len(q.Live)), nil, nil
	var lacking []corpus.Version
	for _, version := range q.Live {
		if s, ok := had[version]; ok {
			m.loaded[version] = s
		} else {
			lacking = append(lacking, version)
		}
	}
	if err := load(ctx, q.Corpus, lacking, func(s *segment) { m.loaded[s.version] = s }); err != nil {
		return nil, err
	}
	m.live, m.ordered = slices.Clone(q.Live), make([]*segment, len(q.Live))
	for i, version := range q.Live {
		m.ordered[i] = m.loaded[version]
	}
	return m.ordered, nil
}

func (ms *mirrors) get(id corpus.ID) *mirror {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	m, ok := ms.recent.Get(id)
	if !ok {
		m = &mirror{lock: make(chan struct{}, 1)}
		ms.recent.Add(id, m)
	}
	return m
}

// updateSize records a mirror's new size, and evicts others to keep to the budget.
func (ms *mirrors) updateSize(id corpus.ID, m *mirror) {
	bytes := 0
	for _, s := range m.loaded {
		bytes += s.bytes
	}
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if present, _ := ms.recent.Get(id); present != m {
		return // evicted while it loaded
	}
	ms.bytes += bytes - m.bytes
	m.bytes = bytes
	for ms.bytes > ms.budget && ms.recent.Len() > 1 {
		ms.recent.RemoveOldest()
	}
}

func (ms *mirrors) forget(id corpus.ID) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	ms.recent.Remove(id)
}
