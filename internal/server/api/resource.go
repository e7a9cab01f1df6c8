package api

import (
	"encoding/json"
	"time"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/queue/run"
)

// A Debate is a debate as it stands.
type Debate struct {
	DebateID   run.ID     `json:"debateId"`
	TemplateID string     `json:"templateId"`
	TenantID   run.Tenant `json:"tenantId"`
	Status     run.Status `json:"status"`
	Label      string     `json:"label"`
	StreamURL  string     `json:"streamUrl,omitempty"`
	ResultURL  string     `json:"resultUrl,omitempty"`

	CreatedAt   time.Time `json:"createdAt"`
	CompletedAt time.Time `json:"completedAt,omitzero"`
	DurationMs  *int64    `json:"durationMs,omitempty"`
	ExpiresAt   time.Time `json:"expiresAt,omitzero"`

	FinalVerdict string            `json:"finalVerdict,omitempty"`
	Verdict      *council.Verdict  `json:"verdict,omitempty"`
	Voting       *council.Voting   `json:"voting,omitempty"`
	StopReason   debate.StopReason `json:"stopReason,omitempty"`
	// Digest is what a replay of the log must come to.
	Digest       string      `json:"digest,omitempty"`
	TokenStats   *TokenStats `json:"tokenStats,omitempty"`
	ErrorMessage string      `json:"errorMessage,omitempty"`

	// CacheHit and CacheKey are set if the cache was in use.
	CacheHit *bool  `json:"cacheHit,omitempty"`
	CacheKey string `json:"cacheKey,omitempty"`

	PendingApproval *PendingApproval `json:"pendingApproval,omitempty"`
	// WaitingOn names the seats whose calls are held up, and why.
	WaitingOn string   `json:"waitingOn,omitempty"`
	RetryOf   run.ID   `json:"retryOf,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
}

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
	// Proposed is the subject for programs: of a debate, its verdict so far.
	Proposed json.RawMessage `json:"proposed,omitempty"`
}

// A Log is a page of a run's log. The first has the spec too.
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
	// Dispositions say what each outcome means to a gate.
	Dispositions map[council.Choice]council.Disposition `json:"dispositions,omitempty"`
}
