package debate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"delibera/internal/council"
	"delibera/internal/llm"
	"delibera/internal/run"
)

// A Turn is what a member said in a round.
type Turn struct {
	Argument string  `json:"argument"`
	Findings []Claim `json:"findings,omitempty"`
	Reason   string  `json:"reason,omitempty"`
	// Ranking is the member's ballot, best first. An open question has none.
	Ranking    []council.Choice `json:"ranking,omitempty"`
	Confidence *float64         `json:"confidence,omitempty"`
}

// A Claim is a finding as one member made it.
type Claim struct {
	Severity    council.Severity `json:"severity"`
	Description string           `json:"description"`
	Quote       string           `json:"quote"`
	Suggestion  string           `json:"suggestion,omitempty"`
}

func (t Turn) vote() council.Choice {
	if len(t.Ranking) == 0 {
		return ""
	}
	return t.Ranking[0]
}

func (s *sitting) takeTurn(ctx context.Context, seat council.Seat, round int) error {
	step := seatStep(roundStep(round), seat.Role)
	// Peers' votes are kept back, because members copy a majority that they can see.
	var own *Turn
	var peers []string
	for _, speech := range s.shuffled(step, round-1) {
		if speech.Role == seat.Role {
			own = &speech.Answer
		} else {
			peers = append(peers, speech.Answer.Argument)
		}
	}
	return consult(ctx, s, query[Turn]{
		typ: TypeTurn, step: step, round: round, role: seat.Role,
		prompt: func(room int) llm.Prompt { return s.spec.turnPrompt(seat, round, own, peers, room) },
		parse:  s.parseTurn,
	})
}

// shuffled is a round's answers in an order of the reading step's own, so that
// no seat always comes first.
func (s *sitting) shuffled(reader run.Step, round int) []Speech[Turn] {
	speeches := s.record.present(s.spec.Council, round)
	s.spec.random(reader+"/order").Shuffle(len(speeches), func(i, j int) { speeches[i], speeches[j] = speeches[j], speeches[i] })
	return speeches
}

type turnView struct {
	Seat          council.Seat
	Opening       string
	Round, Rounds int
	Phase         Phase
	Open, Last    bool
	Outcomes      []council.Choice
	Own           string
	Peers         []llm.Block
}

func (s Spec) turnPrompt(seat council.Seat, round int, own *Turn, peers []string, room int) llm.Prompt {
	view := turnView{
		Seat: seat, Round: round, Rounds: s.Rounds, Phase: s.phase(round),
		Open: s.open(), Last: round == s.Rounds, Outcomes: s.Council.Outcomes.Names(),
	}
	if s.Council.Chair != nil {
		view.Opening = s.Council.Chair.Opening
	}
	properties := []property{{"argument", textShape}, findingsProperty()}
	if !s.open() {
		properties = append(properties, ballotProperties(view.Outcomes)...)
	}
	schema := schemaOf("turn", append(properties, property{"confidence", numberShape})...)

	texts := peers
	if own != nil {
		texts = append(slices.Clip(peers), own.position())
	}
	return fit(room, texts, func(texts []string) llm.Prompt {
		view.Peers = lettered(texts[:len(peers)])
		if own != nil {
			view.Own = texts[len(peers)]
		}
		return s.prompt(render("turn", view), schema)
	})
}

// position is the turn with its vote, for a reader who may know it.
func (t Turn) position() string {
	if t.vote() == "" {
		return t.Argument
	}
	return fmt.Sprintf("Voted %s. %s", t.vote(), t.Argument)
}

type turnReply struct {
	ballotReply
	Argument   string          `json:"argument"`
	Findings   []Claim         `json:"findings"`
	Confidence json.RawMessage `json:"confidence"`
}

func (s *sitting) parseTurn(object json.RawMessage) (Turn, error) {
	reply, err := decodeReply[turnReply](object)
	if err != nil {
		return Turn{}, err
	}
	turn := Turn{Reason: strings.TrimSpace(reply.Reason), Confidence: confidence(reply.Confidence)}
	if turn.Argument, err = required("argument", reply.Argument); err != nil {
		return Turn{}, err
	}
	if !s.spec.open() {
		if turn.Ranking, err = reply.ranking(s.spec.Council.Outcomes.Names()); err != nil {
			return Turn{}, err
		}
	}
	for _, claim := range reply.Findings {
		if strings.TrimSpace(claim.Description+claim.Quote) == "" {
			continue
		}
		if claim.Severity, err = pick("severity", string(claim.Severity), council.Severities()); err != nil {
			return Turn{}, err
		}
		turn.Findings = append(turn.Findings, claim)
	}
	return turn, nil
}
