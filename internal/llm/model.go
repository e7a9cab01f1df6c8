package llm

// A Model is a model at a named provider, with its limits. It is stored in a
// run's spec, so it contains no address and no key.
type Model struct {
	Provider        string `json:"provider"`
	Name            string `json:"name"`
	ContextTokens   int    `json:"contextTokens"`
	MaxOutputTokens int    `json:"maxOutputTokens"`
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

func (m Model) cost(usage Usage) float64 {
	if m.Price == nil {
		return 0
	}
	return (float64(usage.InputTokens)*m.Price.Input + float64(usage.OutputTokens)*m.Price.Output) / 1e6
}

// chain lists the model and then its fallbacks.
func (m Model) chain() []Model {
	if m.Fallback == nil {
		return []Model{m}
	}
	return append([]Model{m}, m.Fallback.chain()...)
}
