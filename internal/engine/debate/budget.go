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
	p := prepare(s)
	overhead := p.partOverhead()
	for _, seat := range s.Council.Seats {
		if err := p.checkSeat(seat, overhead); err != nil {
			return err
		}
	}
	if s.Council.Chair == nil {
		return nil
	}
	if err := p.checkTask(council.Chairman, p.chairTask(nil, nil)); err != nil || s.OutputSchema == nil {
		return err
	}
	return p.checkTask(council.Chairman, p.outputTask("", nil))
}

func (p *prepared) checkSeat(seat council.Seat, partOverhead int) error {
	first := p.turnTask(seat, 1, nil, "", nil)
	if err := p.checkTask(seat.Role, first); err != nil {
		return err
	}
	model := p.spec.Models[seat.Role]
	// Whether the input fits whole is costly to work out, and matters only to a
	// model that could not read it in parts.
	if room := model.Room() - partOverhead; room >= minPartTokens && p.inputTokens/(room-p.passageShare(room)) < maxParts {
		return nil
	}
	if _, fits := p.withInput(first, model.Room()); !fits {
		return fmt.Errorf("%w: %s would need more than %d in its window of %d tokens; send less, or give it a larger window",
			ErrTooManyParts, model, maxParts, model.ContextTokens)
	}
	return nil
}

func (p *prepared) checkTask(role council.Role, t task) error {
	const perAnswer = 100
	model := p.spec.Models[role]
	need := p.prompt(p.bare, t.write(t.answers, exhibits{}), t.schema).Tokens() + perAnswer*len(p.spec.Council.Seats)
	if need > model.Room() {
		return fmt.Errorf("the question and the instructions for %s need about %d tokens, and %s has room for %d in its window of %d: "+
			"move long material to inputData, or give it a larger window", role, need, model, model.Room(), model.ContextTokens)
	}
	return nil
}

// MinBudget is the tokens that are set aside for the first round and the verdict.
func (s Spec) MinBudget() int {
	p := prepare(s)
	total, written := 0, 0
	for _, seat := range s.Council.Seats {
		cost, writes := p.reserveTurn(seat, p.turnTask(seat, 1, nil, "", nil), true)
		total, written = total+cost, written+writes
	}
	return total + p.reserveVerdict(nil, written)
}

// canAffordAnother reports whether the budget covers a whole further round, with
// the verdict's share still set aside.
func (r *runner) canAffordAnother(round int, next pool) bool {
	if r.spec.TokenBudget == 0 {
		return true
	}
	found := next.findings(r.spec.Council)
	_, answers := anonymise(r.transcript.answers(r.spec.Council, round))
	need, written := 0, 0
	for _, seat := range r.spec.Council.Seats {
		unread := r.transcript.turns[round][seat.Role].Error != "" && !r.transcript.hasAnswered(seat.Role) &&
			!slices.ContainsFunc(r.transcript.parts[seat.Role], part.done)
		cost, writes := r.reserveTurn(seat, r.turnTask(seat, round+1, found, "", answers), unread)
		need, written = need+cost, written+writes
	}
	return r.transcript.spent+need+r.reserveVerdict(found, written) <= r.spec.TokenBudget
}

// reserveTurn returns the most tokens that a turn can cost, and the most that it can
// write. Both include reading the input in parts, if the seat has not seen it yet.
func (p *prepared) reserveTurn(seat council.Seat, t task, unread bool) (cost, written int) {
	model := p.spec.Models[seat.Role]
	// Passages that are yet to come can crowd out an input that fits without them.
	if _, fits := p.withInput(t, model.Room()-p.spec.passageReserve()); unread && !fits {
		passages := p.passageShare(model.Room() - p.partOverhead())
		for _, span := range p.split(p.source.Whole(), model.Room()) {
			cost += p.readingPrompt(seat, span, 0).Tokens() + passages + model.MaxOutputTokens
			written += model.MaxOutputTokens
		}
	}
	return cost + p.reserve(seat.Role, t, written), written + model.MaxOutputTokens
}

// reserveVerdict is the most tokens that the steps after the last round can take.
// written is how many that round may write.
func (p *prepared) reserveVerdict(found []finding, written int) int {
	c := p.spec.Council
	total := 0
	if p.spec.open() && len(c.Seats) > 2 {
		for _, seat := range c.Seats {
			total += p.reserve(seat.Role, rankTask(seat, make([]Response[Turn], len(c.Seats)-1)), written)
		}
	}
	if c.Chair != nil {
		note := 0
		if p.spec.gated() {
			note = maxNoteTokens
		}
		total += p.reserve(council.Chairman, p.chairTask(make([]string, len(c.Seats)), found), written+note)
	}
	if p.spec.OutputSchema != nil {
		ruling := 2 * p.spec.Models[council.Chairman].MaxOutputTokens // shown as text and as JSON
		total += p.reserve(council.Chairman, p.outputTask("", found), written+ruling)
	}
	return total
}

// reserve is the most tokens that one attempt at a task can take. unwritten is how
// many its prompt may still gain from answers that have not been given yet.
func (p *prepared) reserve(role council.Role, t task, unwritten int) int {
	model := p.spec.Models[role]
	unwritten += p.spec.passageReserve()
	prompt, fits := p.withInput(t, model.Room())
	switch {
	case t.excerptsOnly:
		prompt, unwritten = p.withExcerpts(t, model.Room()).Prompt, unwritten+p.inputTokens
	case !fits && unwritten > 0:
		// A quote of three letters brings an excerpt of many lines.
		return model.Room() + model.MaxOutputTokens
	case !fits:
		prompt = p.withExcerpts(t, model.Room()).Prompt
	}
	return min(model.Room(), prompt.Tokens()+unwritten) + model.MaxOutputTokens
}

// chairTask stands in for the chairman's task before the result is known.
func (p *prepared) chairTask(answers []string, found []finding) task {
	return chairView{Persona: p.spec.Council.Chair.Persona, Open: p.spec.open(), Approving: true}.task(answers, found)
}
