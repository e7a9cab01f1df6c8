package llm

import "cmp"

// A Model is a model at a named provider, with its limits. It is stored in a
// run's spec, so it contains no address and no key.
type Model struct {
	Provider        string `json:"provider"`
	Name            string `json:"name"`
	ContextTokens   int    `json:"contextTokens"`
	MaxOutputTokens int    `json:"maxOutputTokens"`
	// ThinkingTokens is room beyond MaxOutputTokens that a reply may take, as far as the window allows.
	ThinkingTokens int    `json:"thinkingTokens,omitzero"`
	Effort         Effort `json:"effort,omitempty"`
	// Tools is the configured rating of its tool calling, up to 1. Zero means unrated.
	Tools float64 `json:"tools,omitzero"`
	// Price is nil when none was configured.
	Price *Price `json:"price,omitempty"`
	// Fallback answers when this model cannot.
	Fallback *Model `json:"fallback,omitempty"`
}

// A Price is in US dollars for a million tokens.
type Price struct {
	Input  float64 `json:"input"`
	Output float64 `json:"output"`
	// These are for input that is read from the provider's prompt cache, and written to it. Nil is
	// the price of other input.
	CachedInput *float64 `json:"cachedInput,omitempty"`
	CacheWrite  *float64 `json:"cacheWrite,omitempty"`
}

// An Effort is how hard a model thinks. The empty one leaves that to the model.
type Effort string

// The efforts.
const (
	EffortNone    Effort = "none"
	EffortMinimal Effort = "minimal"
	EffortLow     Effort = "low"
	EffortMedium  Effort = "medium"
	EffortHigh    Effort = "high"
	EffortXHigh   Effort = "xhigh"
	EffortMax     Effort = "max"
)

// Efforts lists them all, the least first.
func Efforts() []Effort {
	return []Effort{EffortNone, EffortMinimal, EffortLow, EffortMedium, EffortHigh, EffortXHigh, EffortMax}
}

func (m Model) String() string { return m.Provider + "/" + m.Name }

// Room is the longest prompt that the model and its fallbacks all take. It
// leaves space for two replies: one of twice the length, or one and its repair.
func (m Model) Room() int {
	room := m.ContextTokens - min(2*m.MaxOutputTokens, m.ContextTokens/2)
	if m.Fallback != nil {
		return min(room, m.Fallback.Room())
	}
	return room
}

// RoomBesideThinking is the longest prompt that also leaves room to think. That gets at most three
// eighths of a window, so that a small one still takes a long input in few parts.
func (m Model) RoomBesideThinking() int {
	room := m.Room()
	for _, m := range m.chain() {
		if m.Effort != EffortNone {
			room = min(room, m.ContextTokens-min(m.MaxOutputTokens+m.ThinkingTokens, m.ContextTokens*3/8))
		}
	}
	return room
}

func (m Model) cost(usage Usage) float64 {
	if m.Price == nil {
		return 0
	}
	p := m.Price
	fresh := max(0, usage.InputTokens-usage.CachedInputTokens-usage.CacheWriteTokens)
	return (float64(fresh)*p.Input + float64(usage.OutputTokens)*p.Output +
		float64(usage.CachedInputTokens)**cmp.Or(p.CachedInput, &p.Input) +
		float64(usage.CacheWriteTokens)**cmp.Or(p.CacheWrite, &p.Input)) / 1e6
}

// chain lists the model and then its fallbacks.
func (m Model) chain() []Model {
	if m.Fallback == nil {
		return []Model{m}
	}
	return append([]Model{m}, m.Fallback.chain()...)
}
