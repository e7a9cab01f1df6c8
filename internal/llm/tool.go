package llm

import "encoding/json"

// A Tool is something that a model may call.
type Tool struct {
	Name        string
	Description string
	// Schema is the JSON Schema of its arguments, which are an object.
	Schema json.RawMessage
}

// A ToolCall is a model's request to run a tool. It is stored in a run's log.
type ToolCall struct {
	// ID is unique in its conversation. It is made up if the server gave none.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is always a JSON object, and an empty one if there is a Fault.
	Arguments json.RawMessage `json:"arguments"`
	// Salvaged says that the call was found in the reply's text, or was repaired.
	Salvaged bool `json:"salvaged,omitzero"`
	// Fault tells the model why the call cannot be run.
	Fault string `json:"fault,omitempty"`
	// Signature is an opaque token for the thinking behind the call, which Gemini must be sent again.
	Signature string `json:"signature,omitempty"`
}

// A CallPiece is part of a tool call, as a provider streams it. The pieces with
// one Index make one call, and their Arguments are joined.
type CallPiece struct {
	Index               int
	ID, Name, Signature string
	Arguments           string
}
