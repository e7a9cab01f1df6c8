package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"delibera/internal/llm"
)

const (
	embeddingSetting        = "DELIBERA_EMBEDDING_MODEL"
	smallestEmbeddingWindow = 128
	specialTokens           = 4 // allowed for the tokens that a tokenizer adds around a text
)

// ExplainEmbedding is [Server.Explain] for the error that [llm.Embedder] promises.
func (s *Server) ExplainEmbedding(ctx context.Context, model string, texts []string, err error) error {
	f, ok := errors.AsType[*failure](err)
	if !ok || ctx.Err() != nil {
		return s.Explain(ctx, model, err)
	}
	advice := s.advice(model, f)
	switch {
	case f.aboutModel():
		advice = fmt.Sprintf("set %s to a %s that %s offers", embeddingSetting, cmp.Or(s.vendor.ModelNoun, "model"), &s.URL)
		if s.vendor.IfUnknownModel != nil {
			advice = s.unknownModel(model) + ", or " + advice
		}
	case f.status == http.StatusNotImplemented:
		advice = "check that " + embeddingSetting + " names an embedding model"
	case f.fault() == llm.Overflow:
		advice = "a text is too long for " + s.quote(model)
	}
	failed := f.explained(withoutTexts(s.quote(f.message), texts), advice)
	if f.status == http.StatusNotImplemented {
		failed.Fault = llm.Rejected
	}
	return failed
}

// withoutTexts removes the embedded texts from a server's message, which goes to logs. A short text can
// be told from the server's own words only by the quotes around it.
func withoutTexts(message string, texts []string) string {
	for _, text := range texts {
		message = strings.NewReplacer(`"`+text+`"`, `"…"`, "'"+text+"'", "'…'").Replace(message)
	}
	return llm.WithoutEcho(message, llm.Prompt{System: strings.Join(strings.Fields(strings.Join(texts, " ")), " ")})
}

// CheckEmbeddingWindow fails if the server is Ollama and may have truncated the texts that it just
// embedded, which it does silently when it is called in another vendor's protocol.
func (s *Server) CheckEmbeddingWindow(ctx context.Context, model string, texts []string) error {
	size := 0
	for _, text := range texts {
		size = max(size, len(text)+specialTokens)
	}
	if size < smallestEmbeddingWindow {
		return nil
	}
	return s.checkLoadedWindow(ctx, model, size)
}
