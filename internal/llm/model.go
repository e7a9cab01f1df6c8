package llm

// A Model is a model at a named provider, with its limits. It is stored in a
// run's spec, so it holds no address and no key.
type Model struct {
	Provider        string `json:"provider"`
	Name            string `json:"name"`
	ContextTokens   int    `json:"contextTokens"`
	MaxOutputTokens int    `json:"maxOutputTokens"`
	// Fallback answers when this model cannot.
	Fallback *Model `json:"fallback,omitempty"`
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

// chain lists the model and then its fallbacks.
func (m Model) chain() []Model {
	if m.Fallback == nil {
		return []Model{m}
	}
	return append([]Model{m}, m.Fallback.chain()...)
}
