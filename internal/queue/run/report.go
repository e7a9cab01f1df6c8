package run

import "time"

// A WorkerReport is what a worker last said of itself.
type WorkerReport struct {
	Name        string       `json:"name"`
	Running     int          `json:"running"`
	Concurrency int          `json:"concurrency"`
	Draining    bool         `json:"draining"`
	SeenAt      time.Time    `json:"seenAt"`
	Providers   []ModelCheck `json:"providers"`
}

// A ModelCheck says whether a worker can call a model.
type ModelCheck struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	OK       bool   `json:"ok"`
	// Paused says that the worker's calls to the model fail, so that it only probes it.
	Paused bool   `json:"paused,omitzero"`
	Error  string `json:"error,omitempty"`
}

// Reliability counts a model's tool calls.
type Reliability struct {
	Model string `json:"model"`
	Calls int    `json:"calls"`
	// Salvaged calls were written as text, or had to be mended.
	Salvaged int `json:"salvaged"`
	// Denied calls were well formed, and asked for what is not allowed.
	Denied int `json:"denied"`
	// Failed calls were malformed, or went wrong when they ran.
	Failed int `json:"failed"`
}
