package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"delibera/internal/llm"
)

const (
	smallestWindow = 2048 // the lowest default that Ollama has had
	templateTokens = 64   // allowed for the chat template, for each message
)

// checkOllamaWindow fails if the server is Ollama and may have truncated the prompt, which it always
// does silently in another vendor's protocol. Tokens cannot be counted here, so each byte counts as one.
// Call it once the reply has begun, because only a loaded model shows its window.
func (s *Server) checkOllamaWindow(ctx context.Context, req llm.Request) error {
	size := len(req.System) + templateTokens
	for _, m := range req.Messages {
		size += len(m.Shared) + len(m.Text) + templateTokens
		for _, call := range m.Calls {
			size += len(call.Arguments) + templateTokens
		}
	}
	for _, tool := range req.Tools {
		size += len(tool.Description) + len(tool.Schema) + templateTokens
	}
	if size < smallestWindow {
		return nil
	}
	return s.checkLoadedWindow(ctx, req.Model, size)
}

// checkLoadedWindow refuses size tokens if the server is Ollama and they fill the model's window.
func (s *Server) checkLoadedWindow(ctx context.Context, model string, size int) error {
	if s.notOllama.Load() {
		return nil
	}
	loaded, err := s.ollamaModels(ctx)
	if err != nil {
		return err
	}
	if !loaded.IsArray() {
		s.notOllama.Store(true)
	}
	for _, entry := range loaded.Array() {
		name, window := entry.Get("name").Str, int(entry.Get("context_length").Int())
		if (strings.EqualFold(name, model) || strings.EqualFold(name, model+":latest")) && window > 0 && size >= window {
			return &llm.Error{Fault: llm.Overflow, Message: fmt.Sprintf(
				"%s is Ollama, which through this API silently cuts a prompt that may not fit its window of %d tokens; "+
					"set %s to ollama", &s.URL, window, s.settings.Type)}
		}
	}
	return nil
}

// ollamaModels returns the loaded models, or nothing from any other server.
func (s *Server) ollamaModels(ctx context.Context) (gjson.Result, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(s.URL.String(), "/v1")+"/api/ps", nil)
	if err != nil {
		return gjson.Result{}, err
	}
	resp, err := s.HTTP.Do(req)
	if _, answered := errors.AsType[*failure](err); answered {
		return gjson.Result{}, nil
	}
	if err != nil {
		return gjson.Result{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody))
	return gjson.GetBytes(body, "models"), err
}
