package wire

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"delibera/internal/llm"
)

// Offers looks for a model in the body of GET /v1/models. If the list is empty, the model is assumed to
// exist, because some servers list nothing.
func (s *Server) Offers(list, model string) error {
	entries := gjson.Get(list, "data").Array()
	// llama-server answers to any name with the one model it has loaded.
	if len(entries) == 0 || len(entries) == 1 && entries[0].Get("owned_by").Str == "llamacpp" {
		return nil
	}
	// Gemini lists "models/NAME", Ollama "NAME:latest"; OpenRouter takes "NAME:variant".
	base, _, _ := strings.Cut(model, ":")
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Get("id").Str
		switch names[i] {
		case model, "models/" + model, model + ":latest", base:
			return nil
		}
	}
	return &llm.Error{
		Fault:   llm.Rejected,
		Message: fmt.Sprintf("model %q not found; %s: %s", model, s.unknownModel(model), s.quote(strings.Join(names, ", "))),
	}
}
