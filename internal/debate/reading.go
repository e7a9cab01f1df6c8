package debate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"delibera/internal/council"
	"delibera/internal/evidence"
	"delibera/internal/llm"
	"delibera/internal/modelstep"
	"delibera/internal/run"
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

// partOverhead is what a reading prompt takes beside the input. It is the same for
// every seat, so that those with the same window share parts and a prompt cache.
func (b *brief) partOverhead() int {
	const place, perDocument = 250, 25
	longest := 0
	for _, seat := range b.spec.Council.Seats {
		longest = max(longest, b.readingPrompt(seat, evidence.Span{}, 0).Tokens())
	}
	return longest + place + perDocument*len(b.spec.Input)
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
	var parts []part
	for batch := range slices.Chunk(s.split(span, room), partsAtOnce) {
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

func (p part) done() bool { return p.Error == "" }

// readPart reads one part. If the server counts more tokens in it than we did,
// it is read in smaller ones.
func (s *sitting) readPart(ctx context.Context, seat council.Seat, round int, span evidence.Span, room int) ([]part, error) {
	passages := 0
	if len(s.passages) > 0 {
		passages = s.passageShare(room - s.partOverhead())
	}
	speech, err := consult(ctx, s, query[reading]{
		typ: TypeReading, round: round, role: seat.Role, span: span,
		step: seatStep(roundStep(round)+run.Step(fmt.Sprintf("/read/%d-%d", span.From, span.To)), seat.Role),
		prompt: func(offered int) (llm.Prompt, error) {
			if offered == s.spec.Models[seat.Role].Room() {
				return s.readingPrompt(seat, span, passages), nil
			}
			for room /= 2; room-s.partOverhead() >= minPartTokens; room /= 2 {
				if len(s.split(span, room)) > 1 {
					return llm.Prompt{}, errDivide
				}
			}
			return llm.Prompt{}, modelstep.ErrNoRoom
		},
		parse: func(object json.RawMessage) (reading, error) { return s.parseReading(object, span) },
	})
	if errors.Is(err, errDivide) {
		return s.readParts(ctx, seat, round, span, room)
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
	r.Findings, err = b.verify(reply.Findings, span)
	return r, err
}

// partsRead are a seat's readings and failed readings, in the order of the input.
func (t *Transcript) partsRead(role council.Role) []part {
	return slices.SortedFunc(slices.Values(t.parts[role]), func(a, b part) int {
		return cmp.Or(cmp.Compare(a.Span.From, b.Span.From), cmp.Compare(a.Span.To, b.Span.To), cmp.Compare(a.round, b.round))
	})
}
