package debate

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	"delibera/internal/engine/council"
	"delibera/internal/engine/modelstep"
	"delibera/internal/queue/run"
)

// The entries that a debate writes, besides those of packages run and modelstep.
const (
	TypeRetrieval run.EntryType = "retrieval" // the passages that the Knowledge Keeper found before a round
	TypeSplit     run.EntryType = "split"     // the parts in which a seat reads a long input
	TypeReading   run.EntryType = "reading"   // what a seat found in one part of a long input
	TypeTurn      run.EntryType = "turn"      // a seat's [Turn] in a round, or its abstention
	TypeRequote   run.EntryType = "requote"   // a second try at the quotes of a reading or a turn
	TypeRound     run.EntryType = "round"     // the close of a round
	TypeRanking   run.EntryType = "ranking"   // a seat's ballot on the answers to an open question
	TypeRuling    run.EntryType = "ruling"    // the chairman's [Ruling]
	TypeOutput    run.EntryType = "output"    // the verdict in the caller's own schema
)

// An Engine runs debates.
type Engine struct {
	Models modelstep.Models
	// Library is nil if there are no corpora. Patience is how long to wait for it
	// when it is unavailable.
	Library  Library
	Patience time.Duration
	// OnDelta, if set, gets the words of each turn as they are written. It
	// must not block.
	OnDelta func(id run.ID, words run.Delta)
}

// Run takes a debate from wherever its journal stands to its [Result].
func (e *Engine) Run(ctx context.Context, claim run.Claim, journal *run.Journal) (json.RawMessage, error) {
	spec, err := DecodeSpec(claim.Spec)
	if err != nil {
		return nil, err
	}
	result, err := e.RunSpec(ctx, claim.Header, spec, journal)
	if err != nil {
		return nil, err
	}
	return run.Encode(result)
}

// RunSpec is [Engine.Run] for a debate that is only part of its run.
func (e *Engine) RunSpec(ctx context.Context, header run.Header, spec Spec, journal *run.Journal) (Result, error) {
	s := &sitting{Engine: e, brief: newBrief(spec), id: header.ID, tenant: header.Tenant, journal: journal}
	for _, stage := range []func(context.Context) error{s.holdRounds, s.rankAnswers, s.passGate, s.hearChair, s.shapeOutput} {
		if err := s.catchUp(); err != nil {
			return Result{}, err
		}
		if err := stage(ctx); err != nil {
			return Result{}, err
		}
	}
	if err := s.catchUp(); err != nil {
		return Result{}, err
	}
	return s.conclude(s.record).sealed(s.record), nil
}

// A sitting is one worker's time with one debate. All that it knows of what has
// happened is in record, which it reads from the journal; so a sitting that
// resumes a debate is no different from one that began it.
type sitting struct {
	*Engine
	*brief
	id      run.ID
	tenant  run.Tenant
	journal *run.Journal

	record *Transcript
	read   int    // how many entries are in the record
	lastID string // and the id of the last
}

// catchUp reads what is new in the journal. No seat may be speaking.
func (s *sitting) catchUp() error {
	entries := s.journal.Entries()
	if s.read == 0 || s.read > len(entries) || entries[s.read-1].ID != s.lastID {
		s.record, s.read = new(Transcript), 0 // the start, or a log mended after a failover
	}
	for _, e := range entries[s.read:] {
		if err := s.record.Apply(e); err != nil {
			return err
		}
		s.read, s.lastID = s.read+1, e.ID
	}
	s.passages = s.record.passages
	return nil
}

// everySeat runs fn for all the seats at once, and reads what they wrote.
func (s *sitting) everySeat(fn func(council.Seat) error) error {
	if err := run.Each(s.spec.Council.Seats, fn); err != nil {
		return err
	}
	return s.catchUp()
}

func seatStep(prefix run.Step, role council.Role) run.Step {
	return prefix + "/seat/" + run.Step(url.PathEscape(string(role)))
}

// checkQuorum fails a debate in which too few seats spoke, naming each cause.
func checkQuorum[T any](c council.Council, when string, speeches map[council.Role]Speech[T]) error {
	var causes []string
	for _, role := range absent(c, speeches) {
		causes = append(causes, fmt.Sprintf("%s (%s): %s", role, speeches[role].Model, speeches[role].Error))
	}
	if spoke := len(c.Seats) - len(causes); spoke < c.Quorum() {
		return fmt.Errorf("no quorum in %s: %d of %d seats answered, and %d are needed. %s",
			when, spoke, len(c.Seats), c.Quorum(), strings.Join(causes, "; "))
	}
	return nil
}
