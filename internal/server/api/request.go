// Package api holds the JSON that clients send and get, whatever the transport.
// Its names are public: add to them, and never change one.
package api

import "encoding/json"

// Limits on a request.
const (
	MaxBodyBytes     = 8 << 20
	MaxDepth         = 64
	MaxQuestionBytes = 64 << 10
	MaxSchemaBytes   = 32 << 10
	MaxNoteBytes     = 8 << 10
	MaxPageSize      = 100
	DefaultPageSize  = 20
)

// CreateDebate asks one of the templates' councils a question.
type CreateDebate struct {
	TemplateID string `json:"templateId,omitempty"`
	Matter
	Options Options `json:"options,omitzero"`
}

// Matter is what a council is asked and given to read.
type Matter struct {
	Question string `json:"question"`
	// InputData is any JSON. A pull request goes in its "diff".
	InputData     json.RawMessage `json:"inputData,omitempty"`
	KnowledgeText string          `json:"knowledgeText,omitempty"`
	CorpusIDs     []string        `json:"corpusIds,omitempty"`
}

// Options override a council's and the server's defaults for one debate.
type Options struct {
	MaxRounds      *int               `json:"maxRounds,omitempty"`
	Temperature    *float64           `json:"temperature,omitempty"`
	VotingStrategy string             `json:"votingStrategy,omitempty"`
	MemberWeights  map[string]float64 `json:"memberWeights,omitempty"`
	Seed           *int64             `json:"seed,omitempty"`
	// EarlyStop is on unless it is false.
	EarlyStop     *bool  `json:"earlyStop,omitempty"`
	TokenBudget   *int   `json:"tokenBudget,omitempty"`
	Approval      string `json:"approval,omitempty"`
	CacheBehavior string `json:"cacheBehavior,omitempty"`
	// Models are by role, the chairman's included.
	Models map[string]ModelChoice `json:"models,omitempty"`

	// StreamingEnabled and CompressionStrategy are accepted and unnecessary:
	// every debate can be streamed, and prompts are always fitted to the model.
	StreamingEnabled    *bool  `json:"streamingEnabled,omitempty"`
	CompressionStrategy string `json:"compressionStrategy,omitempty"`
}

// A ModelChoice names a configured provider, a model, or both.
type ModelChoice struct {
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`
}

// A Decision answers an approval gate: the open one, unless RequestID names one.
type Decision struct {
	Decision     string `json:"decision"`
	SteeringNote string `json:"steeringNote,omitempty"`
	RequestID    string `json:"requestId,omitempty"`
}

// A Page selects part of a list. Zero in either field means the default.
type Page struct {
	Number int
	Size   int
}

// A Filter narrows a list of debates. An empty field matches all.
type Filter struct {
	TemplateID string
	Status     string
}
