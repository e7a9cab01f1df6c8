package api

import (
	"time"

	"delibera/internal/engine/workflow"
	"delibera/internal/queue/run"
)

// CreateSession asks for a workflow to be run on a workspace.
type CreateSession struct {
	Workflow  string `json:"workflow"`
	Request   string `json:"request"`
	Workspace string `json:"workspace"`
}

// A Session is a workflow session as it stands.
type Session struct {
	SessionID run.ID     `json:"sessionId"`
	Workflow  string     `json:"workflow"`
	Workspace string     `json:"workspace"`
	TenantID  run.Tenant `json:"tenantId"`
	Status    run.Status `json:"status"`
	Label     string     `json:"label"`
	StreamURL string     `json:"streamUrl,omitempty"`

	CreatedAt   time.Time `json:"createdAt"`
	CompletedAt time.Time `json:"completedAt,omitzero"`
	ExpiresAt   time.Time `json:"expiresAt,omitzero"`

	// Stage is the one that was entered last. It and State are read from the
	// log, so a list leaves them out.
	Stage workflow.StageID `json:"stage,omitempty"`
	*workflow.State

	// Digest is what a replay of the log must come to.
	Digest          string           `json:"digest,omitempty"`
	TokenStats      *TokenStats      `json:"tokenStats,omitempty"`
	ErrorMessage    string           `json:"errorMessage,omitempty"`
	PendingApproval *PendingApproval `json:"pendingApproval,omitempty"`
	WaitingOn       string           `json:"waitingOn,omitempty"`
	Warnings        []string         `json:"warnings,omitempty"`
}

// A SessionFilter narrows a list of sessions. An empty field matches all.
type SessionFilter struct {
	Workflow string
	Status   string
}

// The events of a session's stream. All but the first are terminal, and their
// data is a [SessionEnd].
const (
	EventEntry            EventName = "session-entry" // a [run.Entry]
	EventSessionCompleted EventName = "session-completed"
	EventSessionError     EventName = "session-error"
	EventSessionCancelled EventName = "session-cancelled"
)

// A SessionEnd ends the stream of a session.
type SessionEnd struct {
	SessionID run.ID           `json:"sessionId"`
	Status    run.Status       `json:"status"`
	Result    *workflow.Result `json:"result,omitempty"`
	Error     string           `json:"error,omitempty"`
}
