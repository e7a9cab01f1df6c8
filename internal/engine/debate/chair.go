package debate

import (
	"context"
	"encoding/json"
	"slices"

	"delibera/internal/engine/council"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
	"delibera/internal/text/plain"
)

const rulingStep run.Step = "ruling"

// A Ruling is the chairman's account of the result.
type Ruling struct {
	// Winner is the author that the chairman picked from a tie on an open
	// question, and Answer is what it wrote from the winning answer.
	Winner council.Choice `json:"winner,omitempty"`
	Answer string         `json:"answer,omitempty"`
	council.Explanation
	Citations []council.Citation `json:"citations,omitempty"`
}

type chairView struct {
	exhibits
	Persona string
	Answers []llm.Block
	Missing string
	// Steer is the note of the person at the gate.
	Steer    string
	passages passageList

	Open    bool
	Leaders []council.Choice // by letter

	Tally       string
	Outcome     string
	HeldBecause string
	// Approving says that the outcome is one that the chairman can hold.
	Approving bool
}

func (v chairView) task(answers []string, found []finding) task {
	return task{
		schema: v.schema(), answers: append([]string{v.Steer}, answers...), findings: found,
		// The members have read the input, and the chairman of a vote only explains it.
		excerptsOnly: !v.Open, alone: true,
		write: func(answers []string, shown exhibits) string {
			v.exhibits, v.Steer, v.Answers = shown, answers[0], lettered(answers[1:])
			return render("chair", v)
		},
	}
}

func (r *runner) askChair(ctx context.Context) error {
	c := r.spec.Council
	if c.Chair == nil || r.transcript.rejected() {
		return nil
	}
	sofar := r.conclude(r.transcript)
	view := chairView{
		Persona: c.Chair.Persona, Open: r.spec.open(), Missing: absentees(c, r.transcript), passages: r.passages,
		Tally: sofar.Voting.FirstChoices(), Outcome: sofar.Verdict.Recommendation, HeldBecause: sofar.Verdict.HeldBecause,
		Approving: sofar.Verdict.Disposition == council.Approving,
	}
	if r.transcript.Decision.Answer == run.Steer {
		view.Steer = r.transcript.Decision.Note
	}
	responses := r.shuffled(rulingStep, len(r.transcript.Rounds))
	labels, texts := anonymise(responses)
	if view.Open {
		_, leaders := countRankings(c, r.transcript)
		for i, response := range responses {
			if slices.Contains(leaders, council.Choice(response.Role)) {
				view.Leaders = append(view.Leaders, labels[i])
			}
		}
	}
	t := view.task(texts, r.findings(r.transcript))
	rooms := r.planVerdict(TypeRuling, map[council.Role]task{council.Chairman: t})
	_, err := ask(ctx, r, query[Ruling]{
		typ: TypeRuling, step: rulingStep, role: council.Chairman, room: rooms[council.Chairman],
		prompt: r.promptFor(t),
		parse: func(object json.RawMessage) (Ruling, error) {
			ruling, err := view.parse(object)
			if i := slices.Index(labels, ruling.Winner); i >= 0 {
				ruling.Winner = council.Choice(responses[i].Role)
			}
			return ruling, err
		},
	})
	return err
}

// absentees says how many seats missed the last round. It does not say which,
// because the chairman is not told who wrote each answer.
func absentees(c council.Council, t *Transcript) string {
	missing := len(c.Seats) - len(t.lastAnswers(c))
	if missing == 0 {
		return ""
	}
	return plain.Count(missing, "seat") + " gave no final answer"
}

func (v chairView) schema() llm.Schema {
	var properties []property
	if len(v.Leaders) > 1 {
		properties = append(properties, property{"vote", oneOf(v.Leaders)})
	}
	if v.Open {
		properties = append(properties, property{"answer", textShape})
	}
	if len(v.passages) > 0 {
		properties = append(properties, citationsProperty())
	}
	level := oneOf(council.RiskLevels())
	risk := objectOf(property{"category", textShape}, property{"description", textShape},
		property{"severity", level}, property{"mitigation", textShape})
	return schemaOf("ruling", append(properties,
		property{"rationale", textShape}, property{"conditions", listOf(textShape)}, property{"risks", listOf(risk)},
		property{"riskLevel", level}, property{"objection", textShape}, property{"confidence", numberShape},
	)...)
}

type rulingReply struct {
	Vote       string          `json:"vote"`
	Answer     string          `json:"answer"`
	Rationale  string          `json:"rationale"`
	Conditions []string        `json:"conditions"`
	Risks      []council.Risk  `json:"risks"`
	Citations  citedQuotes     `json:"citations"`
	RiskLevel  string          `json:"riskLevel"`
	Objection  string          `json:"objection"`
	Confidence json.RawMessage `json:"confidence"`
}

func (v chairView) parse(object json.RawMessage) (Ruling, error) {
	reply, err := decodeReply[rulingReply](object)
	if err != nil {
		return Ruling{}, err
	}
	var ruling Ruling
	if len(v.Leaders) > 1 {
		ruling.Winner, err = pick("vote", reply.Vote, v.Leaders)
		if err != nil {
			return Ruling{}, err
		}
	}
	if v.Open {
		ruling.Answer, err = required("answer", reply.Answer)
		if err != nil {
			return Ruling{}, err
		}
	}
	ruling.Rationale, err = required("rationale", reply.Rationale)
	if err != nil {
		return Ruling{}, err
	}
	for _, risk := range reply.Risks {
		risk.Severity, err = parseRiskLevel("severity", string(risk.Severity))
		if err != nil {
			return Ruling{}, err
		}
		ruling.Risks = append(ruling.Risks, risk)
	}
	ruling.Objection = meant(reply.Objection)
	// The level is optional, and one that cannot be read is usually ignored. Beside an
	// objection to an approval it decides the outcome, so there it must be readable.
	ruling.RiskLevel, err = parseRiskLevel("riskLevel", reply.RiskLevel)
	if err != nil && v.Approving && ruling.Objection != "" && !isBlank(reply.RiskLevel) {
		return Ruling{}, err
	}
	ruling.Conditions = slices.DeleteFunc(reply.Conditions, isBlank)
	ruling.Confidence, ruling.Citations = confidence(reply.Confidence), v.passages.cite(reply.Citations)
	return ruling, nil
}

// parseRiskLevel also reads the severities of findings, which the chairman has just been shown.
func parseRiskLevel(field, text string) (council.RiskLevel, error) {
	levels := council.RiskLevels()
	if severity, err := council.Match(text, council.Severities()...); err == nil {
		return levels[len(levels)-1-slices.Index(council.Severities(), severity)], nil
	}
	return pick(field, text, levels)
}
