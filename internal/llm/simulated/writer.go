package simulated

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"delibera/internal/llm"
)

// dissentOdds is the chance that a seat departs from the council's leaning.
const dissentOdds = 0.2

// A writer composes one reply.
type writer struct {
	material
	rand *rand.Rand
	// leaning is the same for all seats that are asked one question, except
	// the few that dissent.
	leaning string
	root    gjson.Result // the schema, for its references
	budget  int          // values that may still be written
	staged  bool         // it writes a workflow's artifact, and not a council's answer
}

func newWriter(req llm.Request) *writer {
	seed := sha256.Sum256(fmt.Append(nil, req.Seed, req.System, req.Messages))
	w := &writer{
		material: readMaterial(req.Prompt),
		rand:     rand.New(rand.NewChaCha8(seed)), //nolint:gosec // it must repeat, and guards nothing
		budget:   maxValues,
	}
	w.leaning = w.question
	if w.rand.Float64() < dissentOdds {
		w.leaning = string(seed[:])
	}
	return w
}

func (w *writer) reply(schema llm.Schema) string {
	if len(schema.JSON) == 0 {
		return w.text("answer")
	}
	w.root = gjson.ParseBytes(schema.JSON)
	return w.value("", w.root, 0)
}

// text is the prose for the property of that name.
func (w *writer) text(name string) string {
	if w.staged {
		return "Simulated text on " + w.term() + ": no model read or checked anything."
	}
	switch name {
	case "objection", "path":
		return ""
	case "argument", "answer":
		return "This reply is simulated: no model read the question. " + w.restatement()
	case "rationale", "summary":
		return "This is simulated: no model judged anything, and the votes were drawn by lot. " + w.restatement()
	case "reason":
		return "Simulated vote on " + w.term() + ", drawn by lot."
	case "description":
		return "Simulated remark on " + w.term() + ", picked at random. Nothing was found or checked."
	case "suggestion", "mitigation", "conditions":
		return "Simulated advice: ask a real model about " + w.term() + "."
	case "quote":
		if len(w.lines) == 0 {
			return ""
		}
		return pick(w.rand, w.lines)
	default:
		return "Simulated text on " + w.term()
	}
}

func (w *writer) restatement() string {
	question := clip(w.question, 2*maxLineChars)
	if question != w.question {
		question += "…"
	}
	text := "You asked: “" + strings.Join(strings.Fields(question), " ") + "”"
	if len(w.lines) > 0 {
		text += " One line of the input reads: “" + pick(w.rand, w.lines) + "”."
	}
	text += " A real model would have something to say about " + w.term()
	if w.peers > 0 {
		text += " and about the other answers"
	}
	return text + "."
}

func (w *writer) term() string {
	if len(w.terms) == 0 {
		return "the question"
	}
	return "“" + pick(w.rand, w.terms) + "”"
}

// rank orders choices by the leaning alone. A seat's vote therefore heads its
// ranking, and seats agree however the choices were shuffled for them.
func (w *writer) rank(choices []string) []string {
	leaning := sha256.Sum256([]byte(w.leaning))
	lot := func(choice string) []byte {
		sum := sha256.Sum256(append(leaning[:], choice...))
		return sum[:]
	}
	return slices.SortedFunc(slices.Values(choices), func(a, b string) int { return bytes.Compare(lot(a), lot(b)) })
}

// choose picks among the JSON values of an enum.
func (w *writer) choose(name string, choices []string) string {
	switch name {
	case "vote":
		return w.rank(choices)[0]
	case "severity", "riskLevel":
		// A made-up finding must never hold a verdict or alarm its reader.
		mild := slices.DeleteFunc(slices.Clone(choices), func(choice string) bool {
			return !slices.Contains([]string{`"minor"`, `"nitpick"`, `"low"`, `"medium"`}, strings.ToLower(choice))
		})
		if len(mild) > 0 {
			return pick(w.rand, mild)
		}
	}
	return pick(w.rand, choices)
}

// count is how many items the list of that name should have, given how many
// choices its items have, if they are an enum.
func (w *writer) count(name string, choices int) int {
	if w.staged && name == "issues" {
		return 0
	}
	switch name {
	case "ranking":
		return choices
	case "findings":
		return min(w.rand.IntN(2), len(w.lines))
	case "citations":
		return min(1, len(w.cited))
	case "supports":
		return min(w.rand.IntN(2), choices)
	case "challenges", "duplicates":
		return 0
	default:
		return 1
	}
}

func pick(r *rand.Rand, from []string) string { return from[r.IntN(len(from))] }
