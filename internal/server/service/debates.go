package service

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/internal/server/export"
)

// Get returns a debate.
func (s *Service) Get(ctx context.Context, tenant run.Tenant, id run.ID) (api.Debate, error) {
	state, err := lookup(ctx, s.opts.Runs, tenant, id)
	if err != nil {
		return api.Debate{}, err
	}
	return present(state)
}

// List returns a page of debates, newest first, and how many match in all.
func (s *Service) List(ctx context.Context, tenant run.Tenant, filter api.Filter, page api.Page) ([]api.Debate, int, error) {
	return listKind(ctx, s.opts.Runs, debate.Kind, tenant, filter, page, present)
}

func listKind[T any](
	ctx context.Context, runs Runs, kind run.Kind, tenant run.Tenant, filter api.Filter, page api.Page, show func(run.State) (T, error),
) ([]T, int, error) {
	faults := api.Invalid{}
	// Any id may be asked for: runs outlive the templates that made them.
	query := run.Query{Kind: kind, Template: strings.ToLower(strings.TrimSpace(filter.TemplateID))}
	query.Offset, query.Limit = bounds(page, faults)
	if filter.Status != "" {
		var err error
		query.Status, err = council.Match(filter.Status, run.Statuses()...)
		faults.Check("status", err)
	}
	if err := faults.Err(); err != nil {
		return nil, 0, err
	}
	states, total, err := runs.List(ctx, tenant, query)
	if err != nil {
		return nil, 0, err
	}
	shown := make([]T, len(states))
	for i, state := range states {
		if shown[i], err = show(state); err != nil {
			return nil, 0, err
		}
	}
	return shown, total, nil
}

func bounds(page api.Page, faults api.Invalid) (offset, limit int) {
	number, size := cmp.Or(page.Number, 1), cmp.Or(page.Size, api.DefaultPageSize)
	if number < 1 || number > math.MaxInt32 {
		faults.Addf("page", "pages are numbered from 1 to %d", math.MaxInt32)
	}
	if size < 1 || size > api.MaxPageSize {
		faults.Addf("pageSize", "a page holds 1 to %d items", api.MaxPageSize)
	}
	return (number - 1) * size, size
}

// Result returns the verdict of a completed debate, or [ErrConflict].
func (s *Service) Result(ctx context.Context, tenant run.Tenant, id run.ID) (council.Verdict, error) {
	d, err := s.Get(ctx, tenant, id)
	if err != nil {
		return council.Verdict{}, err
	}
	if d.Verdict == nil {
		return council.Verdict{}, conflictf("the debate is %s, and only a Completed one has a verdict", d.Status)
	}
	return *d.Verdict, nil
}

// Rounds returns a page of the closed rounds, oldest first, and their number.
func (s *Service) Rounds(ctx context.Context, tenant run.Tenant, id run.ID, page api.Page) ([]debate.Round, int, error) {
	faults := api.Invalid{}
	offset, limit := bounds(page, faults)
	if err := faults.Err(); err != nil {
		return nil, 0, err
	}
	if _, err := lookup(ctx, s.opts.Runs, tenant, id); err != nil {
		return nil, 0, err
	}
	transcript, err := readTranscript(ctx, s.opts.Runs, id)
	if err != nil {
		return nil, 0, err
	}
	total := len(transcript.Rounds)
	return append([]debate.Round{}, transcript.Rounds[min(offset, total):min(offset+limit, total)]...), total, nil
}

// Log returns a page of a debate's log, oldest first.
func (s *Service) Log(ctx context.Context, tenant run.Tenant, id run.ID, page api.Page) (api.Log, error) {
	if _, err := lookup(ctx, s.opts.Runs, tenant, id); err != nil {
		return api.Log{}, err
	}
	return s.logPage(ctx, id, page)
}

func (s *Service) logPage(ctx context.Context, id run.ID, page api.Page) (log api.Log, err error) {
	faults := api.Invalid{}
	offset, limit := bounds(page, faults)
	if err := faults.Err(); err != nil {
		return log, err
	}
	if log.Entries, log.Total, err = s.opts.Runs.Page(ctx, id, offset, limit); err == nil && offset == 0 {
		log.Spec, err = s.opts.Runs.Spec(ctx, id)
	}
	return log, err
}

// Cancel ends a debate. One that ended in another way is an [ErrConflict].
func (s *Service) Cancel(ctx context.Context, tenant run.Tenant, id run.ID) error {
	state, err := lookup(ctx, s.opts.Runs, tenant, id)
	if err != nil {
		return err
	}
	if err = s.cancel(ctx, state); err == nil {
		s.opts.Archive.Save(context.WithoutCancel(ctx), state.Header)
	}
	return err
}

func (s *Service) cancel(ctx context.Context, state run.State) error {
	err := s.opts.Runs.Cancel(ctx, state.Tenant, state.ID)
	if errors.Is(err, run.ErrFinished) {
		return conflictf("the %s has already finished", state.Kind)
	}
	return err
}

// Record returns all that is known of a debate, for export.
func (s *Service) Record(ctx context.Context, tenant run.Tenant, id run.ID) (export.Record, error) {
	return readRecord(ctx, s.opts.Runs, tenant, id)
}

func readRecord(ctx context.Context, runs Reader, tenant run.Tenant, id run.ID) (r export.Record, err error) {
	state, err := lookup(ctx, runs, tenant, id)
	if err != nil {
		return r, err
	}
	if r.Debate, err = present(state); err != nil {
		return r, err
	}
	if r.Spec, err = readSpec(ctx, runs, id); err != nil {
		return r, err
	}
	r.Transcript, err = readTranscript(ctx, runs, id)
	return r, err
}

func readSpec(ctx context.Context, runs Reader, id run.ID) (debate.Spec, error) {
	data, err := runs.Spec(ctx, id)
	if err != nil {
		return debate.Spec{}, err
	}
	return debate.DecodeSpec(data)
}

func readTranscript(ctx context.Context, runs Reader, id run.ID) (*debate.Transcript, error) {
	entries, err := runs.Log(ctx, id)
	if err != nil {
		return nil, err
	}
	return debate.Read(entries)
}

// present needs only the state and the last entry, so that a list of debates
// reads none of their logs.
func present(state run.State) (api.Debate, error) {
	d := api.Debate{
		DebateID: state.ID, TemplateID: state.Template, TenantID: state.Tenant, Status: state.Status, Label: state.Label,
		CreatedAt: state.CreatedAt, ExpiresAt: state.ExpiresAt, TokenStats: tokenStats(state),
		WaitingOn: state.WaitingOn, RetryOf: state.RetryOf, Warnings: state.Warnings, ErrorMessage: state.LastError,
	}
	if d.CacheKey = state.Cache.Key; d.CacheKey != "" {
		d.CacheHit = new(state.Cache.Use == run.CacheHit)
	}
	if state.Status == run.AwaitingApproval {
		pending, err := pendingOf(state.Last)
		d.PendingApproval = &pending
		return d, err
	}
	if state.Status.Finished() {
		d.CompletedAt = state.Last.At
		d.DurationMs = new(max(0, d.CompletedAt.Sub(d.CreatedAt).Milliseconds()))
	}
	if state.Status != run.Completed {
		return d, nil
	}
	result, err := run.Decode[debate.Result](state.Last)
	d.Warnings, d.Digest = slices.Concat(d.Warnings, result.Warnings), result.Digest
	if state.Cache.Use != run.CacheHit {
		d.TokenStats.SavedByCompression = result.SavedTokens
	}
	d.FinalVerdict, d.Verdict, d.Voting, d.StopReason = result.Verdict.Text(), &result.Verdict, &result.Voting, result.StopReason
	return d, err
}

// tokenStats are nil for a run that has yet to spend anything.
func tokenStats(state run.State) *api.TokenStats {
	used := state.Usage
	if used == (run.Usage{}) && !state.Status.Finished() {
		return nil
	}
	return &api.TokenStats{
		TotalInputTokens: used.InputTokens, TotalOutputTokens: used.OutputTokens,
		TotalTokens: used.InputTokens + used.OutputTokens, CostUSD: used.CostUSD,
	}
}
