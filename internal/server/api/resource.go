package api

import (
	"encoding/json"

	"delibera/internal/engine/council"
	"delibera/internal/queue/run"
)

// TokenStats count every attempt of a debate, failed ones too.
type TokenStats struct {
	TotalInputTokens  int `json:"totalInputTokens"`
	TotalOutputTokens int `json:"totalOutputTokens"`
	TotalTokens       int `json:"totalTokens"`
	// SavedByCompression estimates the input tokens that were spared by showing
	// excerpts in place of the whole input. It is 0 until the debate completes.
	SavedByCompression int `json:"savedByCompression"`
	// CostUSD counts only the models that have a price.
	CostUSD float64 `json:"costUsd,omitzero"`
}

// A PendingApproval is a gate that waits for a person.
type PendingApproval struct {
	RequestID string `json:"requestId"`
	Reason    string `json:"reason"`
	Subject   string `json:"subject"`
	// Proposed is the subject as JSON. For a debate, it is the verdict so far.
	Proposed json.RawMessage `json:"proposed,omitempty"`
}

// A Log is a page of a run's log. Only the first page has the spec.
type Log struct {
	Spec    json.RawMessage `json:"spec,omitempty"`
	Entries []run.Entry     `json:"entries"`
	Total   int             `json:"total"`
}

// A Template describes a council that can be asked for by its id.
type Template struct {
	TemplateID       string           `json:"templateId"`
	DisplayName      string           `json:"displayName"`
	Description      string           `json:"description"`
	Vertical         string           `json:"vertical"`
	Strategy         council.Strategy `json:"strategy"`
	DefaultMaxRounds int              `json:"defaultMaxRounds"`
	MemberRoles      []council.Role   `json:"memberRoles"`
	VotingStrategy   council.Method   `json:"votingStrategy"`
	RAGEnabled       bool             `json:"ragEnabled"`
	Outcomes         []council.Choice `json:"outcomes"`
	// Dispositions say whether each outcome approves, holds or rejects.
	Dispositions map[council.Choice]council.Disposition `json:"dispositions,omitempty"`
}
