// Package runs keeps runs in Redis: their queue, state, spec and log. Each transition is one
// script in lua/. It knows nothing of what a run does, and imports only store and run.
package runs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"delibera/internal/queue/run"
	"delibera/internal/store"
)

const (
	// Format is the version of the layout in Redis, kept in every state hash.
	Format = 2
	// MaxAttempts is how many workers in a row may take a run and store nothing. It stops a run
	// that crashes its worker from crashing them all.
	MaxAttempts = 5

	// suspectAttempts is how many it takes before a run is kept apart from other such runs, so that
	// those which only shared a worker with the culprit do not fail with it.
	suspectAttempts = 3
	// smallBytes is the size of spec up to which a run's slot accounts for its memory.
	smallBytes = 64 << 10
	// maxEvents caps the stream of events. Its readers check the logs if they miss some.
	maxEvents = 10_000
)

// Options are the limits of a store.
type Options struct {
	// MaxLen caps the unfinished runs, and the length of their stream.
	MaxLen int
	// TenantMax caps each tenant's unfinished runs. Zero is no limit.
	TenantMax int
	// MaxBytes caps the specs of the unfinished runs. Zero takes the cap from Redis's maxmemory.
	MaxBytes int64
	// Tenants is how many are configured. Each keeps a reserve of MaxLen and MaxBytes that no other can use.
	Tenants int
	// StateTTL is how long a finished run is kept. Zero is for ever. It and MaxWait are fixed for a
	// run when it is queued.
	StateTTL time.Duration
	// MaxWait is how long a run may wait for a worker or an approval before it fails.
	MaxWait time.Duration
}

// A Store keeps the runs of one installation. Its errors are those of package
// run; any method may return [run.ErrUnavailable].
type Store struct {
	db      *store.DB
	opts    Options
	scripts scripts
	memory  memoryGauge
	// whole says that the runs have been mended since the last error, and migrated that all have been looked at once.
	whole, migrated atomic.Bool
}

// New returns the store in db.
func New(db *store.DB, opts Options) *Store {
	return &Store{db: db, opts: opts, scripts: compile(db.Keys, opts)}
}

// Enqueue admits a run and returns its state, or that of the run which has its
// idempotency key. A refused run leaves nothing behind.
func (s *Store) Enqueue(ctx context.Context, sub run.Submission) (run.State, error) {
	var keyHash string
	if sub.IdempotencyKey != "" {
		sum := sha256.Sum256([]byte(sub.IdempotencyKey))
		keyHash = hex.EncodeToString(sum[:16])
	}
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	maxBytes, memory := s.room(ctx, len(sub.Spec))
	fields := headerFields(sub.Header)
	args := append([]string{
		string(sub.ID), string(sub.Kind), string(sub.Tenant), sub.Template, string(sub.Priority), string(sub.Spec),
		keyHash, sub.Fingerprint, sub.Exclusive, strconv.FormatInt(maxBytes, 10), memory, strconv.Itoa(len(fields)),
	}, fields...)
	for _, e := range sub.Entries {
		line, err := encodeEntry(e)
		if err != nil {
			return run.State{}, err
		}
		args = append(args, line)
	}
	r, err := s.eval(ctx, s.scripts.enqueue, args...)
	if redis.IsOOMError(err) {
		return run.State{}, run.ErrNoRoom
	}
	if errors.Is(err, run.ErrInUse) {
		return run.State{}, fmt.Errorf("%w, %s", err, r.text(0))
	}
	if err != nil {
		return run.State{}, err
	}
	if r.table(0) == nil { // for a run that it has just queued, the script returns only the expiry
		return run.State{Header: sub.Header, Status: run.Pending, ExpiresAt: expiry(r.number(0))}, nil
	}
	return decodeState(r.table(0))
}

// Get returns a tenant's run.
func (s *Store) Get(ctx context.Context, tenant run.Tenant, id run.ID) (run.State, error) {
	r, err := s.evalWithTimeout(ctx, s.scripts.get, string(id), string(tenant))
	if err != nil {
		return run.State{}, err
	}
	return decodeState(r.table(0))
}

// List returns a page of a tenant's runs, and how many match in all.
func (s *Store) List(ctx context.Context, tenant run.Tenant, q run.Query) ([]run.State, int, error) {
	r, err := s.evalWithTimeout(ctx, s.scripts.list, string(q.Kind), string(tenant), q.Template, string(q.Status),
		strconv.Itoa(q.Offset), strconv.Itoa(q.Limit))
	if err != nil {
		return nil, 0, err
	}
	views := r.table(1)
	states := make([]run.State, len(views))
	for i := range views {
		states[i], err = decodeState(views.table(i))
		if err != nil {
			return nil, 0, err
		}
	}
	return states, int(r.number(0)), nil
}

// Cancel ends a tenant's run. Cancelling twice is no error; cancelling a run
// that ended otherwise is [run.ErrFinished].
func (s *Store) Cancel(ctx context.Context, tenant run.Tenant, id run.ID) error {
	entry, err := encodeEntry(run.NewEntry(run.TypeCancelled, run.StepEnd))
	if err != nil {
		return err
	}
	_, err = s.evalWithTimeout(ctx, s.scripts.cancel, string(id), string(tenant), entry)
	return err
}

// Decide appends the decision on a gate and queues the run again. Unless the run
// is parked at that very gate, it returns [run.ErrNotPending].
func (s *Store) Decide(ctx context.Context, tenant run.Tenant, id run.ID, requestID string, decision run.Entry) error {
	entry, err := encodeEntry(decision)
	if err != nil {
		return err
	}
	_, err = s.evalWithTimeout(ctx, s.scripts.decide, string(id), string(tenant), requestID, entry)
	return err
}

// Verify returns [run.ErrFenced] unless the lease is still valid. It is for work outside
// Redis, which no script can fence.
func (s *Store) Verify(ctx context.Context, lease run.Lease) error {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	token, err := s.db.Client.HGet(ctx, s.db.Keys.State+string(lease.Run), "token").Result()
	if errors.Is(err, redis.Nil) || err == nil && token != lease.Token {
		return run.ErrFenced
	}
	return store.Wrap("verify a lease", err)
}

// Spec returns what a run was asked to do. The caller has checked the tenant.
func (s *Store) Spec(ctx context.Context, id run.ID) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	spec, err := s.db.Client.Get(ctx, s.db.Keys.Spec+string(id)).Bytes()
	if errors.Is(err, redis.Nil) {
		return nil, run.ErrNotFound
	}
	return spec, store.Wrap("read spec", err)
}

// Log returns a run's whole log. The caller has checked the tenant.
func (s *Store) Log(ctx context.Context, id run.ID) ([]run.Entry, error) {
	return s.Tail(ctx, id, 0, "")
}

// Tail returns the entries from a position on. It returns [run.ErrDiverged]
// unless the entry before that position has the id previous.
func (s *Store) Tail(ctx context.Context, id run.ID, from int, previous string) ([]run.Entry, error) {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	lines, err := s.db.Client.LRange(ctx, s.db.Keys.Log+string(id), int64(max(0, from-1)), -1).Result()
	if err == nil && len(lines) == 0 {
		var exists int64
		if exists, err = s.db.Client.Exists(ctx, s.db.Keys.State+string(id)).Result(); err == nil && exists == 0 {
			return nil, run.ErrNotFound
		}
	}
	switch {
	case err != nil:
		return nil, store.Wrap("read a log", err)
	case from == 0:
		return decodeEntries(lines)
	case len(lines) == 0 || !strings.HasPrefix(lines[0], `{"id":"`+previous+`"`):
		return nil, run.ErrDiverged
	default:
		return decodeEntries(lines[1:])
	}
}

// Page returns part of a log, and the length of the whole. The caller has
// checked the tenant.
func (s *Store) Page(ctx context.Context, id run.ID, offset, limit int) ([]run.Entry, int, error) {
	r, err := s.evalWithTimeout(ctx, s.scripts.page, string(id), strconv.Itoa(offset), strconv.Itoa(offset+limit-1))
	if err != nil {
		return nil, 0, err
	}
	entries, err := decodeEntries(r.table(0).texts())
	return entries, int(r.number(1)), err
}
