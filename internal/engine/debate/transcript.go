package debate

import (
	"encoding/json"
	"maps"
	"slices"

	"delibera/internal/engine/council"
	"delibera/internal/queue/run"
)

// A Transcript is a debate's log, read. The engine, the API, the stream and the
// exports all see a debate through it. Its zero value is an empty log.
type Transcript struct {
	// Rounds are those that have closed.
	Rounds []Round
	// Decision is what a person said at the gate, if there was one.
	Decision run.Decision

	parts     map[council.Role][]part
	turns     map[int]map[council.Role]Speech[Turn]
	rankings  map[council.Role]Speech[preference]
	passages  shelf
	fruitless []string // the rounds for which nothing was retrieved
	pool      pool     // as of the last round to close
	placesV1  []*claim // see identifyV1
	// waivable are the findings that the gate showed as standing in the way.
	waivable map[council.FindingID]bool
	// speakers are the models that have answered for each role.
	speakers     map[council.Role]map[string]bool
	ruling       *Ruling
	output       json.RawMessage
	spent, saved int // tokens
	stop         StopReason
	simulated    bool
}

// A Round is what the members said in one round.
type Round struct {
	RoundNumber     int              `json:"roundNumber"`
	TotalRounds     int              `json:"totalRounds"`
	IsFinal         bool             `json:"isFinal"`
	Strategy        council.Strategy `json:"strategy"`
	Phase           string           `json:"phase"`
	Messages        []Message        `json:"messages"`
	Voting          *council.Voting  `json:"voting,omitempty"`
	ChairmanSummary string           `json:"chairmanSummary"`
}

// A Message is one member's part in a round.
type Message struct {
	Role       council.Role    `json:"role"`
	Content    string          `json:"content"`
	ModelName  string          `json:"modelName"`
	Vote       council.Choice  `json:"vote,omitempty"`
	Reason     string          `json:"reason,omitempty"`
	Confidence *float64        `json:"confidence,omitempty"`
	Findings   []council.Claim `json:"findings,omitempty"`
	Stances
	Simulated bool `json:"simulated,omitzero"`
	// Error is why the member abstained.
	Error string `json:"error,omitempty"`
}

// MessageOf reads an entry of [TypeTurn].
func MessageOf(e run.Entry) (Message, error) {
	speech, err := run.Decode[Speech[Turn]](e)
	return messageOf(speech), err
}

func messageOf(s Speech[Turn]) Message {
	m := Message{
		Role: s.Role, Content: s.Answer.Argument, ModelName: s.Model, Vote: s.Answer.vote(), Reason: s.Answer.Reason,
		Confidence: s.Answer.Confidence, Stances: s.Answer.Stances, Simulated: s.Simulated, Error: s.Error,
	}
	for _, c := range s.Answer.Findings {
		m.Findings = append(m.Findings, c.Claim)
	}
	return m
}

// Read turns a log into a transcript.
func Read(entries []run.Entry) (*Transcript, error) {
	t := new(Transcript)
	for _, e := range entries {
		if err := t.Apply(e); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// Apply reads one more entry. It passes over types that it does not know.
func (t *Transcript) Apply(e run.Entry) error {
	if t.turns == nil {
		t.turns = map[int]map[council.Role]Speech[Turn]{}
		t.rankings = map[council.Role]Speech[preference]{}
		t.speakers = map[council.Role]map[string]bool{}
		t.parts = map[council.Role][]part{}
	}
	t.spent += e.Usage.InputTokens + e.Usage.OutputTokens
	switch e.Type {
	case TypeRetrieval:
		return t.shelve(e)
	case TypeReading:
		return hear(t, e, func(s Speech[reading]) { t.parts[s.Role] = append(t.parts[s.Role], part{s, e.Round}) })
	case TypeTurn:
		if t.turns[e.Round] == nil {
			t.turns[e.Round] = map[council.Role]Speech[Turn]{}
		}
		return hear(t, e, func(s Speech[Turn]) { t.turns[e.Round][s.Role] = s })
	case TypeRequote:
		return hear(t, e, func(s Speech[requote]) { t.takeRequote(e.Round, s) })
	case TypeRanking:
		return hear(t, e, func(s Speech[preference]) { t.rankings[s.Role] = s })
	case TypeRuling:
		return hear(t, e, func(s Speech[Ruling]) { t.ruling = &s.Answer })
	case TypeOutput:
		return hear(t, e, func(s Speech[json.RawMessage]) { t.output = s.Answer })
	case run.TypeGate:
		return t.takeGate(e)
	case run.TypeDecision:
		var err error
		t.Decision, err = run.Decode[run.Decision](e)
		return err
	case TypeRound:
		return t.close(e)
	default:
		return nil
	}
}

func hear[T any](t *Transcript, e run.Entry, keep func(Speech[T])) error {
	speech, err := run.Decode[Speech[T]](e)
	if err != nil {
		return err
	}
	t.simulated, t.saved = t.simulated || speech.Simulated, t.saved+speech.Saved
	if t.speakers[speech.Role] == nil {
		t.speakers[speech.Role] = map[string]bool{}
	}
	if speech.Error == "" {
		t.speakers[speech.Role][speech.Model] = true
	}
	keep(speech)
	return nil
}

func (t *Transcript) close(e run.Entry) error {
	closed, err := run.Decode[closing](e)
	if err != nil {
		return err
	}
	round := roundOfClaims{roles: closed.Roles, turns: t.turns[e.Round], claims: t.raisedIn(e.Round, closed.Roles), ids: closed.FindingIDs}
	if len(round.ids) != len(round.claims) {
		round.ids = t.identifyV1(round.claims)
	}
	t.stop, t.pool = closed.Stop, t.pool.after(round)
	t.Rounds = append(t.Rounds, Round{
		RoundNumber: e.Round, TotalRounds: closed.TotalRounds, IsFinal: closed.Stop != "", Strategy: closed.Strategy,
		Phase: closed.Phase, Messages: t.messages(e.Round, closed.Roles), Voting: closed.Voting, ChairmanSummary: closed.Summary,
	})
	return nil
}

// Unclosed returns the messages of a round that began and did not close.
func (t *Transcript) Unclosed() []Message {
	round := len(t.Rounds) + 1
	return t.messages(round, slices.Sorted(maps.Keys(t.turns[round])))
}

func (t *Transcript) messages(round int, roles []council.Role) []Message {
	messages := make([]Message, len(roles))
	for i, role := range roles {
		messages[i] = messageOf(t.turns[round][role])
	}
	return messages
}
