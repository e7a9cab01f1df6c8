// Package inflight bounds the memory that large requests take on an API node, in the same way for
// every transport. It imports only api and run.
//
// A large request uses two pools. While it waits on its client it is in the buffer pool, and counts
// only for the bytes that it really has, so a slow client costs little. While the server decodes and
// copies it, it is in the work pool, and counts for several times its size. Only the work pool is
// ever waited for, and never by a request that holds part of it, so there is no deadlock.
package inflight

import (
	"context"
	"net/http"
	"sync"
	"time"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

const (
	// SmallBytes is the most that a request can have and take no share, so that it never waits.
	SmallBytes = 256 << 10
	// Hurry is how long a client may take to send or to read while it holds part of the work pool.
	Hurry = 5 * time.Second

	maxWait = 10 * time.Second
	// workFactor and replyFactor are the bytes in use for each byte of a body or a spec, while it
	// is worked on and while a reply that has it is written.
	workFactor, replyFactor = 8, 3
)

func errBusy() error {
	return &api.Problem{
		Status: http.StatusServiceUnavailable,
		Detail: "this node has no memory to spare for a large request just now, and nothing was done",
	}
}

// A Budget is the memory of one node's large requests.
type Budget struct{ buffers, work *pool }

// NewBudget returns a budget of so many bytes.
func NewBudget(bytes int64) *Budget {
	return &Budget{buffers: newPool(bytes / 3), work: newPool(bytes / 3 * 2)}
}

// A Share is what one request holds of a budget. It is safe for concurrent use.
type Share struct {
	budget *Budget
	tenant run.Tenant

	mu                sync.Mutex
	buffered, working int64
	// size is the bytes that working was reserved for.
	size int64
}

type shareKey struct{}

// Open gives an identified request an empty share, and puts it in the context. The caller must
// release it when the request ends.
func (b *Budget) Open(ctx context.Context, tenant run.Tenant) (context.Context, *Share) {
	s := &Share{budget: b, tenant: tenant}
	return context.WithValue(ctx, shareKey{}, s), s
}

// ShareOf returns the share of the context's request, if it is a request's.
func ShareOf(ctx context.Context) (*Share, bool) {
	s, ok := ctx.Value(shareKey{}).(*Share)
	return s, ok
}

// Reserve waits for room to work on so many bytes, and returns a 503 if none comes soon. A share that
// already has room keeps what it has.
func (s *Share) Reserve(ctx context.Context, size int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if size <= SmallBytes || s.working > 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	// A request that is larger than a tenant's part takes all of it, or it could never be served.
	need := min(size*workFactor, s.budget.work.tenantSize)
	if !s.budget.work.acquire(ctx, s.tenant, need) {
		return errBusy()
	}
	s.releaseLocked()
	s.working, s.size = need, size
	return nil
}

// Grow is Reserve for a request that has unpacked to so many bytes. A share that has room already gets
// more only if that is free now, because waiting could deadlock.
func (s *Share) Grow(ctx context.Context, size int64) error {
	if err := s.Reserve(ctx, size); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	more := min(size*workFactor, s.budget.work.tenantSize) - s.working
	if s.working == 0 || more <= 0 {
		return nil
	}
	if !s.budget.work.tryAcquire(s.tenant, more) {
		return errBusy()
	}
	s.working, s.size = s.working+more, size
	return nil
}

// BeginReply moves the share to the buffer pool, because only the client's reading is left. If there is
// no room there it reports false, and the client must then read within [Hurry].
func (s *Share) BeginReply() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.working == 0 {
		return true
	}
	need := s.size * replyFactor
	if !s.budget.buffers.tryAcquire(s.tenant, need) {
		return false
	}
	s.releaseLocked()
	s.buffered = need
	return true
}

// Release gives back all that the share holds. It may be called more than once.
func (s *Share) Release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.releaseLocked()
}

func (s *Share) releaseLocked() {
	s.budget.buffers.release(s.tenant, s.buffered)
	s.budget.work.release(s.tenant, s.working)
	s.buffered, s.working = 0, 0
}

// buffer counts bytes that have arrived, and reports whether there was room for them.
func (s *Share) buffer(bytes int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.working > 0 {
		return true
	}
	fits := s.budget.buffers.tryAcquire(s.tenant, bytes)
	if fits {
		s.buffered += bytes
	}
	return fits
}
