// Package service holds the use cases that every transport offers. Each lookup
// takes the tenant, and finds nothing of any other. It imports no transport.
package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"golang.org/x/sync/semaphore"

	"delibera/internal/corpus"
	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/engine/template"
	"delibera/internal/llm"
	"delibera/internal/queue/feed"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// ErrConflict is a request that a run's status does not allow.
var ErrConflict = errors.New("conflict")

// Runs is the store. Its errors are those of package run.
type Runs interface {
	Reader
	Enqueue(ctx context.Context, sub run.Submission) (run.State, error)
	List(ctx context.Context, tenant run.Tenant, q run.Query) ([]run.State, int, error)
	Page(ctx context.Context, id run.ID, offset, limit int) (entries []run.Entry, total int, err error)
	Cancel(ctx context.Context, tenant run.Tenant, id run.ID) error
	Decide(ctx context.Context, tenant run.Tenant, id run.ID, requestID string, decision run.Entry) error
}

// Deltas delivers what a run's models are writing, until stop is called.
type Deltas interface {
	Listen(id run.ID) (words <-chan *run.EncodedDelta, stop func())
}

// A Reader reads one run. Only Get checks the tenant, so it comes first.
type Reader interface {
	Get(ctx context.Context, tenant run.Tenant, id run.ID) (run.State, error)
	Spec(ctx context.Context, id run.ID) (json.RawMessage, error)
	Log(ctx context.Context, id run.ID) ([]run.Entry, error)
}

// A Roster says which model takes a seat.
type Roster interface {
	// Resolve applies a request's choice, either part of which may be empty.
	// Its error is for the caller to read.
	Resolve(template string, role council.Role, provider, model string) (llm.Model, error)
	// ToolModels are those with a tool capability, best first.
	ToolModels() []llm.Model
}

// Defaults apply where neither a request nor its template says otherwise.
type Defaults struct {
	Strategy    council.Strategy
	Rounds      int
	Temperature float64
}

// Options are what a service is made of.
type Options struct {
	Runs      Runs
	Feed      *feed.Feed[api.Event]
	Templates *template.Catalog
	Roster    Roster
	Defaults  Defaults
	Archive   *Archive
	Deltas    Deltas
	// Cache, Library and Workflows are nil if they are off.
	Cache     *Cache
	Library   *corpus.Library
	Workflows *Workflows
}

// A Service is stateless: any number of them may serve one store.
type Service struct {
	opts       Options
	strategies map[council.Strategy][]debate.Phase
	extracting *semaphore.Weighted
}

// New returns a service.
func New(opts Options) (*Service, error) {
	strategies, err := debate.Strategies()
	s := &Service{opts: opts, strategies: strategies, extracting: semaphore.NewWeighted(extractionsAtOnce)}
	if err == nil && opts.Workflows != nil {
		err = s.checkCouncils(opts.Workflows.Catalog)
	}
	return s, err
}

// A Caller is who asks for a run, and how.
type Caller struct {
	Tenant         run.Tenant
	CorrelationID  string
	IdempotencyKey string
	// Trace is the W3C traceparent that the worker continues.
	Trace string
	// Warnings are what the transport ignored in the request.
	Warnings []string
}

// header is that of a new run of the caller's.
func (c Caller) header(kind run.Kind, template, label string) run.Header {
	return run.Header{
		ID: run.NewID(), Kind: kind, Tenant: c.Tenant, Template: template, Label: label,
		CorrelationID: c.CorrelationID, Trace: c.Trace, CreatedAt: run.Now(), Warnings: c.Warnings,
	}
}

// lookup returns a tenant's debate.
func lookup(ctx context.Context, runs Reader, tenant run.Tenant, id run.ID) (run.State, error) {
	return lookupKind(ctx, runs, debate.Kind, tenant, id)
}

func lookupKind(ctx context.Context, runs Reader, kind run.Kind, tenant run.Tenant, id run.ID) (run.State, error) {
	state, err := runs.Get(ctx, tenant, id)
	if err == nil && state.Kind != kind {
		return run.State{}, run.ErrNotFound
	}
	return state, err
}

type conflict string

func conflictf(format string, args ...any) error { return conflict(fmt.Sprintf(format, args...)) }

func (c conflict) Error() string { return string(c) }

func (conflict) Is(target error) bool { return target == ErrConflict }
