package debate

import (
	"context"
	"hash/maphash"
	"sync"
	"time"

	"delibera/internal/engine/modelstep"
	"delibera/internal/llm"
)

const (
	// minCachedTokens is the shortest text that providers keep in their prompt caches.
	minCachedTokens = 1024
	// maxStagger is time enough to read a long prompt. Some servers then send nothing while their
	// model thinks, and the other calls must not wait for that.
	maxStagger = 20 * time.Second
)

// A prefix is what calls must have in common for one to read what another wrote to a prompt cache.
// The entry may have expired by the next round, so each round has its own.
type prefix struct {
	model, schema, shared string
	round                 int
}

// starts has a channel for the hash of each prefix that has been sent. It is closed once the
// first call with that prefix has begun its reply, or failed.
type starts struct {
	mu    sync.Mutex
	begun map[uint64]chan struct{}
}

var prefixSeed = maphash.MakeSeed()

// join returns the channel of a prefix, and whether the caller is the first, who must close it.
func (s *starts) join(p prefix) (begun chan struct{}, first bool) {
	key := maphash.Comparable(prefixSeed, p)
	s.mu.Lock()
	defer s.mu.Unlock()
	if begun, ok := s.begun[key]; ok {
		return begun, false
	}
	if s.begun == nil {
		s.begun = map[uint64]chan struct{}{}
	}
	s.begun[key] = make(chan struct{})
	return s.begun[key], true
}

// stagger makes a step wait until the first call with the same prefix has begun its reply, if
// cached input is cheaper. A provider's cache has no entry before then, so calls that start
// together all pay to write one. The caller calls done when the step has ended in any way.
func (r *runner) stagger(ctx context.Context, step *modelstep.Step) (done func()) {
	if price := step.Model.Price; price == nil || price.CachedInput == nil || *price.CachedInput >= price.Input {
		return func() {}
	}
	release := func() {}
	step.Began = func() { release() }
	build := step.Prompt
	step.Prompt = func(room int) (llm.Prompt, error) {
		prompt, err := build(room)
		if err != nil || llm.Tokens(prompt.Messages[0].Shared) < minCachedTokens {
			return prompt, err
		}
		begun, first := r.starts.join(prefix{step.Model.String(), string(prompt.Schema.JSON), prompt.Messages[0].Shared, step.Round})
		if first {
			release = sync.OnceFunc(func() { close(begun) })
			return prompt, nil
		}
		select {
		case <-begun:
			return prompt, nil
		case <-time.After(maxStagger):
			return prompt, nil
		case <-r.journal.Drain().Done():
			return prompt, context.Cause(r.journal.Drain())
		case <-ctx.Done():
			return prompt, context.Cause(ctx)
		}
	}
	return step.Began
}
