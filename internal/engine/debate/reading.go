package debate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"delibera/internal/engine/council"
	"delibera/internal/engine/evidence"
	"delibera/internal/engine/modelstep"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
)

// partsAtOnce bounds the calls that one seat's reading has in flight.
const partsAtOnce = 4

// A reading is what a seat took from one part of the input.
type reading struct {
	Summary  string  `json:"summary"`
	Findings []claim `json:"findings,omitempty"`
}

// A part is a reading, or the failure of one, and the round that it was for.
type part struct {
	Speech[reading]
	round int
}

type readView struct {
	Seat    council.Seat
	Opening string
	Place   string
	exhibits
}

// readingPrompt shows a part with so many tokens of the passages. A seat sees the
// part only once, so this is its one chance to hold it against them.
func (b *brief) readingPrompt(seat council.Seat, span evidence.Span, passageShare int) llm.Prompt {
	view := readView{Seat: seat, Opening: b.spec.opening(), Place: b.source.Describe(span)}
	if len(b.spec.Corpora) > 0 {
		view.Passages = cmp.Or(llm.Head(b.passages.list(), passageShare), "None.")
	}
	schema := schemaOf("reading", property{"summary", textShape}, findingsProperty())
	return b.prompt(b.matter(b.source.Show(span)), render("read", view), schema)
}

// measurePartOverhead takes the longest of the seats' prompts, so that seats with
// the same window share parts and a prompt cache.
func (b *brief) measurePartOverhead() int {
	const placeName, perDocument = 250, 25
	longest := 0
	for _, seat := range b.spec.Council.Seats {
		longest = max(longest, b.readingPrompt(seat, evidence.Span{}, 0).Tokens())
	}
	return longest + placeName + perDocument*len(b.spec.Input)
}

// passageShare is how much of the room left by [brief.partOverhead] goes to passages.
func (b *brief) passageShare(left int) int {
	return min(b.spec.passageReserve(), max(0, left-minPartTokens)/3)
}

func (b *brief) split(span evidence.Span, room int) []evidence.Span {
	left := room - b.partOverhead()
	return b.source.Split(span, max(minPartTokens, left-b.passageShare(left)), llm.Tokens)
}

// readInput returns a seat's readings for its turn at a task.
func (s *sitting) readInput(ctx context.Context, seat council.Seat, round int, t task) ([]part, error) {
	// What the seat read for a turn that then failed is not read again. Parts of
	// this round may be half the work of a worker that stopped, and prove nothing.
	earlier := slices.DeleteFunc(s.record.partsRead(seat.Role), func(p part) bool { return p.round >= round })
	if slices.ContainsFunc(earlier, part.done) {
		return earlier, nil
	}
	// Parts are cut for the first room that the input did not fit, so that they
	// stay the same, and paid for, when the ballot after them has to be shortened.
	room := s.spec.Models[seat.Role].Room()
	for {
		if _, fits := s.withInput(t, room); !fits {
			return s.readParts(ctx, seat, round, s.source.Whole(), room)
		}
		room /= 2
	}
}

// readParts has a seat read a span in as many parts as it takes. It gives up
// when a whole batch fails: a dead model would only fail all the rest, slowly.
func (s *sitting) readParts(ctx context.Context, seat council.Seat, round int, span evidence.Span, room int) ([]part, error) {
	spans, err := s.planParts(ctx, seat, round, span, room)
	if err != nil {
		return nil, err
	}
	var parts []part
	for batch := range slices.Chunk(spans, partsAtOnce) {
		results := make([][]part, len(batch))
		err := run.Each(batch, func(span evidence.Span) (err error) {
			results[slices.Index(batch, span)], err = s.readPart(ctx, seat, round, span, room)
			return err
		})
		if err != nil {
			return nil, err
		}
		read := slices.Concat(results...)
		parts = append(parts, read...)
		if len(batch) == partsAtOnce && !slices.ContainsFunc(read, part.done) {
			break
		}
	}
	return parts, nil
}

// A split is the parts in which a seat reads a span.
type split struct {
	Role  council.Role    `json:"role"`
	Parts []evidence.Span `json:"parts"`
}

// planParts returns the split of a span, from the journal if it is there. Where
// the cuts fall depends on the prompts, so without it a worker of another release
// would cut elsewhere and pay for every part again. A log that has readings and no
// split, as that of a retry does, keeps them, and only the rest is cut.
func (s *sitting) planParts(ctx context.Context, seat council.Seat, round int, span evidence.Span, room int) ([]evidence.Span, error) {
	step := partStep(round, "split", span, seat.Role)
	if e, done := s.journal.Lookup(step); done {
		stored, err := run.Decode[split](e)
		return stored.Parts, err
	}
	plan := split{Role: seat.Role}
	read := slices.DeleteFunc(s.record.partsRead(seat.Role), func(p part) bool {
		return !p.done() || p.round != round || p.Span.From < span.From || p.Span.To > span.To
	})
	for _, p := range read {
		plan.Parts = append(plan.Parts, p.Span)
	}
	for _, hole := range holes(span, read) {
		plan.Parts = append(plan.Parts, s.split(hole, room)...)
	}
	slices.SortFunc(plan.Parts, func(a, b evidence.Span) int { return cmp.Compare(a.From, b.From) })
	return plan.Parts, run.Record(ctx, s.journal, modelstep.Entry(TypeSplit, step, round, llm.Bill{}), plan)
}

func partStep(round int, name string, span evidence.Span, role council.Role) run.Step {
	return seatStep(roundStep(round)+run.Step(fmt.Sprintf("/%s/%d-%d", name, span.From, span.To)), role)
}

func (p part) done() bool { return p.Error == "" }

// readPart reads one part. If the server counts more tokens in it than we did,
// it is read in smaller ones.
func (s *sitting) readPart(ctx context.Context, seat council.Seat, round int, span evidence.Span, room int) ([]part, error) {
	passages := 0
	if len(s.passages) > 0 {
		passages = s.passageShare(room - s.partOverhead())
	}
	step := partStep(round, "read", span, seat.Role)
	speech, err := consult(ctx, s, query[reading]{
		typ: TypeReading, step: step, round: round, role: seat.Role, span: span,
		prompt: func(offered int) (fitted, error) {
			if offered == s.spec.Models[seat.Role].Room() {
				return fitted{Prompt: s.readingPrompt(seat, span, passages)}, nil
			}
			for room /= 2; room-s.partOverhead() >= minPartTokens; room /= 2 {
				if len(s.split(span, room)) > 1 {
					return fitted{}, errDivide
				}
			}
			return fitted{}, modelstep.ErrNoRoom
		},
		parse: func(object json.RawMessage) (reading, error) { return s.parseReading(object, span) },
	})
	if errors.Is(err, errDivide) {
		return s.readParts(ctx, seat, round, span, room)
	}
	if err == nil {
		err = s.askToQuoteAgain(ctx, step, round, requoteTask{seat: seat, claims: speech.Answer.Findings, shown: span})
	}
	return []part{{speech, round}}, err
}

var errDivide = errors.New("the part must be divided")

func (b *brief) parseReading(object json.RawMessage, span evidence.Span) (reading, error) {
	reply, err := decodeReply[struct {
		Summary  string       `json:"summary"`
		Findings []claimReply `json:"findings"`
	}](object)
	if err != nil {
		return reading{}, err
	}
	var r reading
	if r.Summary, err = required("summary", reply.Summary); err != nil {
		return reading{}, err
	}
	r.Findings, err = b.parseClaims(reply.Findings, span)
	return r, err
}

// hasRead reports whether a seat has read any part of the input in a round.
func (t *Transcript) hasRead(role council.Role, round int) bool {
	return slices.ContainsFunc(t.parts[role], func(p part) bool { return p.round == round && p.done() })
}

// partsRead are a seat's readings and failed readings, in the order of the input.
func (t *Transcript) partsRead(role council.Role) []part {
	return slices.SortedFunc(slices.Values(t.parts[role]), func(a, b part) int {
		return cmp.Or(cmp.Compare(a.Span.From, b.Span.From), cmp.Compare(a.Span.To, b.Span.To), cmp.Compare(a.round, b.round))
	})
}
