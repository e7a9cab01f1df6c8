package debate

import (
	"errors"
	"fmt"
	"slices"

	"delibera/internal/engine/council"
)

// Limits on reading an input in parts.
const (
	minPartTokens = 200
	maxParts      = 1000
)

// ErrTooManyParts is an input too long for a model to read even in parts.
var ErrTooManyParts = errors.New("the input has too many parts")

// CheckFit reports whether every model has room to do its work. A long input is
// read in parts, but the question and the instructions are in every prompt.
func (s Spec) CheckFit() error {
	b := newBrief(s)
	overhead := b.partOverhead()
	for _, seat := range s.Council.Seats {
		if err := b.checkSeat(seat, overhead); err != nil {
			return err
		}
	}
	if s.Council.Chair == nil {
		return nil
	}
	if err := b.checkTask(council.Chairman, b.chairTask(nil, nil)); err != nil || s.OutputSchema == nil {
		return err
	}
	return b.checkTask(council.Chairman, b.outputTask("", nil))
}

func (b *brief) checkSeat(seat council.Seat, partOverhead int) error {
	first := b.turnTask(seat, 1, nil, "", nil)
	if err := b.checkTask(seat.Role, first); err != nil {
		return err
	}
	model := b.spec.Models[seat.Role]
	// Whether the input fits whole is dear to work out, and matters only to a
	// model that could not read it in parts.
	if room := model.Room() - partOverhead; room >= minPartTokens && b.inputTokens/(room-b.passageShare(room)) < maxParts {
		return nil
	}
	if _, fits := b.withInput(first, model.Room()); !fits {
		return fmt.Errorf("%w: %s would need more than %d in its window of %d tokens; send less, or give it a larger window",
			ErrTooManyParts, model, maxParts, model.ContextTokens)
	}
	return nil
}

func (b *brief) checkTask(role council.Role, t task) error {
	const perAnswer = 100
	model := b.spec.Models[role]
	need := b.prompt(b.bare, t.write(t.answers, exhibits{}), t.schema).Tokens() + perAnswer*len(b.spec.Council.Seats)
	if need > model.Room() {
		return fmt.Errorf("the question and the instructions for %s need about %d tokens, and %s has room for %d in its window of %d: "+
			"move long material to inputData, or give it a larger window", role, need, model, model.Room(), model.ContextTokens)
	}
	return nil
}

// MinBudget is the tokens that are set aside for the first round and the verdict.
func (s Spec) MinBudget() int {
	b := newBrief(s)
	total, written := 0, 0
	for _, seat := range s.Council.Seats {
		cost, writes := b.reserveTurn(seat, b.turnTask(seat, 1, nil, "", nil), true)
		total, written = total+cost, written+writes
	}
	return total + b.reserveVerdict(nil, written)
}

// affordsAnother reports whether the budget covers a whole further round, with
// the verdict's share still set aside.
func (s *sitting) affordsAnother(round int, next pool) bool {
	if s.spec.TokenBudget == 0 {
		return true
	}
	found := next.findings(s.spec.Council)
	_, answers := blind(s.record.present(s.spec.Council, round))
	need, written := 0, 0
	for _, seat := range s.spec.Council.Seats {
		unread := s.record.turns[round][seat.Role].Error != "" && !s.record.hasSpoken(seat.Role) &&
			!slices.ContainsFunc(s.record.parts[seat.Role], part.done)
		cost, writes := s.reserveTurn(seat, s.turnTask(seat, round+1, found, "", answers), unread)
		need, written = need+cost, written+writes
	}
	return s.record.spent+need+s.reserveVerdict(found, written) <= s.spec.TokenBudget
}

// reserveTurn is the most that a turn can take and write, with the reading that
// comes first if the seat has yet to see the input.
func (b *brief) reserveTurn(seat council.Seat, t task, unread bool) (cost, written int) {
	model := b.spec.Models[seat.Role]
	// Passages that are yet to come can crowd out an input that fits without them.
	if _, fits := b.withInput(t, model.Room()-b.spec.passageReserve()); unread && !fits {
		passages := b.passageShare(model.Room() - b.partOverhead())
		for _, span := range b.split(b.source.Whole(), model.Room()) {
			cost += b.readingPrompt(seat, span, 0).Tokens() + passages + model.MaxOutputTokens
			written += model.MaxOutputTokens
		}
	}
	return cost + b.reserve(seat.Role, t, written), written + model.MaxOutputTokens
}

// reserveVerdict is the most that the steps after the last round can take, if
// that round writes so many tokens.
func (b *brief) reserveVerdict(found []finding, written int) int {
	c := b.spec.Council
	total := 0
	if b.spec.open() && len(c.Seats) > 2 {
		for _, seat := range c.Seats {
			total += b.reserve(seat.Role, rankTask(seat, make([]Speech[Turn], len(c.Seats)-1)), written)
		}
	}
	if c.Chair != nil {
		note := 0
		if b.spec.gated() {
			note = maxNoteTokens
		}
		total += b.reserve(council.Chairman, b.chairTask(make([]string, len(c.Seats)), found), written+note)
	}
	if b.spec.OutputSchema != nil {
		ruling := 2 * b.spec.Models[council.Chairman].MaxOutputTokens // shown as text and as JSON
		total += b.reserve(council.Chairman, b.outputTask("", found), written+ruling)
	}
	return total
}

// reserve is the most that one attempt at a task can take, when its prompt is
// yet to gain so many tokens.
func (b *brief) reserve(role council.Role, t task, unwritten int) int {
	model := b.spec.Models[role]
	unwritten += b.spec.passageReserve()
	prompt, fits := b.withInput(t, model.Room())
	switch {
	case t.excerptsOnly:
		prompt, unwritten = b.withExcerpts(t, model.Room()).Prompt, unwritten+b.inputTokens
	case !fits && unwritten > 0:
		// A quote of three letters brings an excerpt of many lines.
		return model.Room() + model.MaxOutputTokens
	case !fits:
		prompt = b.withExcerpts(t, model.Room()).Prompt
	}
	return min(model.Room(), prompt.Tokens()+unwritten) + model.MaxOutputTokens
}

// chairTask stands in for the chairman's task before the result is known.
func (b *brief) chairTask(answers []string, found []finding) task {
	return chairView{Persona: b.spec.Council.Chair.Persona, Open: b.spec.open(), Approving: true}.task(answers, found)
}
