package cli

import (
	"cmp"
	"slices"

	"delibera/internal/api"
	"delibera/internal/cli/screen"
	"delibera/internal/client"
	"delibera/internal/council"
	"delibera/internal/debate"
	"delibera/internal/run"
)

// A chamber is the [view] of a debate: a row for each member. A terminal keeps
// each round once it closes, and a pipe gets each turn as it ends.
type chamber struct {
	screen       *screen.Screen
	dispositions map[council.Choice]council.Disposition
	seats        []*seat
	// closed is the last round to close.
	closed debate.Round
}

// A seat is what one member has said in the round under way.
type seat struct {
	role    council.Role
	attempt int
	words   string
	message *debate.Message
}

func newChamber(s *screen.Screen, template api.Template) *chamber {
	c := &chamber{screen: s, dispositions: template.Dispositions}
	for _, role := range template.MemberRoles {
		c.seat(role)
	}
	return c
}

func (c *chamber) seat(role council.Role) *seat {
	if i := slices.IndexFunc(c.seats, func(s *seat) bool { return s.role == role }); i >= 0 {
		return c.seats[i]
	}
	c.seats = append(c.seats, &seat{role: role})
	return c.seats[len(c.seats)-1]
}

func (c *chamber) apply(event api.Event) (gate bool, err error) {
	switch event.Name {
	case api.EventDelta:
		return false, decoded(event, c.overhear)
	case api.EventTurn:
		return false, decoded(event, c.hear)
	case api.EventRound:
		return false, decoded(event, c.close)
	case api.EventDecision:
		return true, decoded(event, func(d api.Decided) { printDecision(c.screen, d.Decision); c.screen.Print() })
	default:
		return event.Name == api.EventApproval, nil
	}
}

func decoded[T any](event api.Event, use func(T)) error {
	v, err := client.Data[T](event)
	if err == nil {
		use(v)
	}
	return err
}

func (c *chamber) overhear(words run.Words) {
	const keptRunes = 500 // more than a row can show
	if words.Round != c.closed.RoundNumber+1 {
		return
	}
	s := c.seat(council.Role(words.Speaker))
	if words.Attempt != s.attempt {
		s.attempt, s.words = words.Attempt, ""
	}
	text := []rune(s.words + words.Text)
	s.words = string(text[max(0, len(text)-keptRunes):])
}

func (c *chamber) hear(turn api.Turn) {
	c.seat(turn.Role).message = &turn.Message
	if !c.screen.Live() {
		c.screen.Print(c.spoken(turn.Message)...)
	}
}

func (c *chamber) close(round debate.Round) {
	c.closed, c.seats = round, nil
	for _, message := range round.Messages {
		c.seat(message.Role)
	}
	title := screen.Bold.Sprintf("Round %d of %d (%s)", round.RoundNumber, round.TotalRounds, round.Phase)
	if c.screen.Live() {
		c.screen.Print(title)
		for _, message := range round.Messages {
			c.screen.Print(c.spoken(message)...)
		}
		c.screen.Block("  ", screen.Dim.Of(round.ChairmanSummary))
	} else {
		c.screen.Print(title.Flat(), screen.Plain.Of(": "), screen.Plain.Of(round.ChairmanSummary).Flat())
	}
	c.screen.Print()
}

func (c *chamber) rows(spinner screen.Span) []screen.Line {
	if c.closed.IsFinal {
		return []screen.Line{{spinner, screen.Bold.Of(" Reaching a verdict")}}
	}
	rows := []screen.Line{{screen.Bold.Sprintf("Round %d", c.closed.RoundNumber+1)}}
	if total := c.closed.TotalRounds; total > 0 {
		rows[0] = append(rows[0], screen.Bold.Sprintf(" of %d", total))
	}
	for _, s := range c.seats {
		if s.message != nil {
			rows = append(rows, c.spoken(*s.message))
			continue
		}
		row, room := c.lead(spinner, s.role)
		rows = append(rows, append(row, screen.Dim.Of(cmp.Or(s.words, "thinking")).Tail(room)))
	}
	return rows
}

// lead starts a member's row, and says how much room is left in it.
func (c *chamber) lead(mark screen.Span, role council.Role) (screen.Line, int) {
	const maxRole, margins = 24, 6
	width := 0
	for _, s := range c.seats {
		width = max(width, screen.Plain.Of(string(s.role)).Head(maxRole).Width())
	}
	name := screen.Plain.Of(string(role)).Head(maxRole).Pad(width + 2)
	return screen.Line{screen.Plain.Of("  "), mark, screen.Plain.Of(" "), name}, c.screen.Width() - width - margins
}

func (c *chamber) spoken(m debate.Message) screen.Line {
	if m.Error != "" {
		row, room := c.lead(screen.Bad.Of("✗"), m.Role)
		return append(row, screen.Warn.Of("abstained: "+m.Error).Head(room))
	}
	row, room := c.lead(screen.Good.Of("✓"), m.Role)
	if m.Vote != "" {
		vote := styleOf(c.dispositions[m.Vote]).Of(string(m.Vote)).Flat()
		row, room = append(row, vote, screen.Plain.Of("  ")), room-vote.Width()-2
	}
	return append(row, screen.Plain.Of(cmp.Or(m.Reason, m.Content)).Head(room))
}
