// Package export writes a debate as a file for people or for other tools. It imports api and the engine's types, and no
// store or transport.
package export

import (
	"encoding/json"

	"delibera/internal/engine/debate"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// A Record is all that is known of one debate.
type Record struct {
	Debate     api.Debate
	Spec       debate.Spec
	Transcript *debate.Transcript
}

// jsonFormat is the version of the file that [JSON] writes.
const jsonFormat = 1

// JSON is the debate with its question and its rounds.
func JSON(r Record) ([]byte, error) {
	return json.MarshalIndent(struct {
		Format int `json:"format"`
		api.Debate
		Question string           `json:"question"`
		Rounds   []debate.Round   `json:"rounds"`
		Unclosed []debate.Message `json:"unclosedRound,omitempty"`
		Decision run.Decision     `json:"decision,omitzero"`
	}{jsonFormat, r.Debate, r.Spec.Question, append([]debate.Round{}, r.Transcript.Rounds...), r.Transcript.Unclosed(), r.Transcript.Decision}, "", "  ")
}
