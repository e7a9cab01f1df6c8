package wire

import (
	"context"
	"errors"
	"fmt"
	"net/http"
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

// NoRoute reports whether err says that the server has nothing at the path of the request.
func NoRoute(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && (f.wrongURL || f.status == http.StatusNotFound || f.status == http.StatusMethodNotAllowed || f.status == http.StatusNotImplemented)
}

// Probe checks a server that lists no models, by sending its chat route a request with no messages. A
// complaint about that request shows that the URL and the key are right, and costs no tokens.
func (s *Server) Probe(ctx context.Context, url, model string) error {
	type request struct {
		Model     string     `json:"model"`
		Messages  []struct{} `json:"messages"`
		MaxTokens int        `json:"max_tokens"`
	}
	resp, err := Post(ctx, s, url, func() request { return request{Model: model, Messages: []struct{}{}, MaxTokens: 1} })
	if err == nil {
		return s.Explain(ctx, model, resp.Body.Close())
	}
	// Small servers answer 500 to a request that they did not expect.
	if f, ok := errors.AsType[*failure](err); ok && (f.invalid() || f.status == http.StatusInternalServerError) && f.fault() != llm.Denied {
		return nil
	}
	return s.Explain(ctx, model, err)
}
