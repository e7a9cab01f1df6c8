package view

import (
	"cmp"
	"slices"

	"delibera/internal/cli/screen"
	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// A debateProgress shows a debate as a row for each member. A terminal keeps each round once it closes, and a pipe gets
// each turn as it ends.
type debateProgress struct {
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

func newDebateProgress(s *screen.Screen, r api.Run, lookup TemplateLookup) Progress {
	// A scenario has no template, so the lookup fails and its seats appear as they speak.
	template, _ := lookup(r.(*api.Debate).TemplateID)
	v := &debateProgress{screen: s, dispositions: template.Dispositions}
	for _, role := range template.MemberRoles {
		v.seat(role)
	}
	return v
}

func (v *debateProgress) seat(role council.Role) *seat {
	if i := slices.IndexFunc(v.seats, func(s *seat) bool { return s.role == role }); i >= 0 {
		return v.seats[i]
	}
	v.seats = append(v.seats, &seat{role: role})
	return v.seats[len(v.seats)-1]
}

func (v *debateProgress) Apply(event api.Event) (gate bool, err error) {
	switch event.Name {
	case api.EventDelta:
		return false, withEvent(event, v.addDelta)
	case api.EventTurn:
		return false, withEvent(event, v.addTurn)
	case api.EventRound:
		return false, withEvent(event, v.closeRound)
	case api.EventDecision:
		return true, withEvent(event, func(d api.Decided) {
			v.screen.Print(screen.Bold.Of("At the gate: "), screen.Plain.Sprintf("%s %s", d.Answer, d.Note).Flat())
			v.screen.Print()
		})
	default:
		return event.Name == api.EventApproval, nil
	}
}

func (v *debateProgress) addDelta(words run.Delta) {
	const keptRunes = 500 // This is more than a row can show.
	if words.Round != v.closed.RoundNumber+1 {
		return
	}
	s := v.seat(council.Role(words.Speaker))
	if words.Attempt != s.attempt {
		s.attempt, s.words = words.Attempt, ""
	}
	text := []rune(s.words + words.Text)
	s.words = string(text[max(0, len(text)-keptRunes):])
}

func (v *debateProgress) addTurn(turn api.Turn) {
	v.seat(turn.Role).message = &turn.Message
	if !v.screen.Live() {
		v.screen.Print(v.turnRow(turn.Message)...)
	}
}

func (v *debateProgress) closeRound(round debate.Round) {
	v.closed, v.seats = round, nil
	for _, message := range round.Messages {
		v.seat(message.Role)
	}
	title := screen.Bold.Sprintf("Round %d of %d (%s)", round.RoundNumber, round.TotalRounds, round.Phase)
	if v.screen.Live() {
		v.screen.Print(title)
		for _, message := range round.Messages {
			v.screen.Print(v.turnRow(message)...)
			if message.Reason != "" {
				v.screen.Detail(message.Content)
			}
		}
		v.screen.Block("  ", screen.Dim.Of(round.ChairmanSummary))
	} else {
		v.screen.Print(title.Flat(), screen.Plain.Of(": "), screen.Plain.Of(round.ChairmanSummary).Flat())
	}
	v.screen.Print()
}

func (v *debateProgress) Rows(spinner screen.Span) []screen.Line {
	if v.closed.IsFinal {
		return []screen.Line{{spinner, screen.Bold.Of(" Reaching a verdict")}}
	}
	rows := []screen.Line{{screen.Bold.Sprintf("Round %d", v.closed.RoundNumber+1)}}
	if total := v.closed.TotalRounds; total > 0 {
		rows[0] = append(rows[0], screen.Bold.Sprintf(" of %d", total))
	}
	for _, s := range v.seats {
		if s.message != nil {
			rows = append(rows, v.turnRow(*s.message))
			continue
		}
		row, room := v.startRow(spinner, s.role)
		rows = append(rows, append(row, screen.Dim.Of(cmp.Or(s.words, "thinking")).Tail(room)))
	}
	return rows
}

// startRow starts a member's row, and says how much room is left in it.
func (v *debateProgress) startRow(mark screen.Span, role council.Role) (screen.Line, int) {
	const maxRole, margins = 24, 6
	width := 0
	for _, s := range v.seats {
		width = max(width, screen.Plain.Of(string(s.role)).Head(maxRole).Width())
	}
	name := screen.Plain.Of(string(role)).Head(maxRole).Pad(width + 2)
	return screen.Line{screen.Plain.Of("  "), mark, screen.Plain.Of(" "), name}, v.screen.Width() - width - margins
}

func (v *debateProgress) turnRow(m debate.Message) screen.Line {
	if m.Error != "" {
		row, room := v.startRow(screen.Bad.Of("✗"), m.Role)
		return append(row, screen.Warn.Of("abstained: "+m.Error).Head(room))
	}
	row, room := v.startRow(screen.Good.Of("✓"), m.Role)
	if m.Vote != "" {
		vote := styleOf(v.dispositions[m.Vote]).Of(string(m.Vote)).Flat()
		row, room = append(row, vote, screen.Plain.Of("  ")), room-vote.Width()-2
	}
	return append(row, screen.Plain.Of(cmp.Or(m.Reason, m.Content)).Head(room))
}
