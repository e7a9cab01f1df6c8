package llmtest

import (
	"encoding/json"
	"hash/crc32"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"unicode"
)

// Dimension is the length of a [Vector].
const Dimension = 256

// An EmbedCall is a request for embeddings, whichever protocol carried it.
type EmbedCall struct {
	Model string
	Texts []string `json:"input"`
	URI   string   `json:"-"` // the path and query
}

// Vector is the server's embedding of a text: a bag of its words, of length 1.
// Texts that share words are near each other. Each Chinese character is a word.
func Vector(text string) []float32 {
	vector := make([]float32, Dimension)
	vector[0] = 0.01 // so that a text with no words has no zero vector
	count := func(word string) { vector[crc32.ChecksumIEEE([]byte(word))%Dimension]++ }
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Han, r):
			count(string(r))
		case unicode.IsLetter(r), unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return ' '
	}, text)
	for word := range strings.FieldsSeq(text) {
		count(word)
	}
	var squares float64
	for _, x := range vector {
		squares += float64(x * x)
	}
	for i := range vector {
		vector[i] /= float32(math.Sqrt(squares))
	}
	return vector
}

// EmbedCalls returns the requests for embeddings so far, in the order they arrived.
func (s *Server) EmbedCalls() []EmbedCall {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.embedCalls)
}

// OnEmbed scripts requests for embeddings from now on. A [Response] with no
// Status and no Raw answers with vectors, after its WaitFor and Delay. Nil ends the script.
func (s *Server) OnEmbed(respond func(EmbedCall) Response) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onEmbed = respond
}

func (s *Server) embed(d dialect, reply func(texts []string) object) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		call := EmbedCall{URI: r.RequestURI}
		body, err := io.ReadAll(r.Body)
		if err != nil || json.Unmarshal(body, &call) != nil {
			writeJSON(w, http.StatusBadRequest, d.failure(http.StatusBadRequest, "input must be a list of strings"))
			return
		}
		s.mu.Lock()
		s.embedCalls = append(s.embedCalls, call)
		respond := s.onEmbed
		s.mu.Unlock()
		if !s.has(call.Model) {
			notFound(w, d, call.Model)
			return
		}
		var resp Response
		if respond != nil {
			resp = respond(call)
		}
		if resp.Status == 0 && resp.Raw == "" {
			w.Header().Set("Content-Type", "application/json")
			resp.Raw = reply(call.Texts).String()
		}
		answer(r.Context(), w, d, resp.withDefaults(Call{}))
	}
}

func ollamaVectors(texts []string) object {
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vectors[i] = Vector(text)
	}
	return object{"embeddings": vectors}
}

// openAIVectors answers in reverse order, to check that the client reads each index.
func openAIVectors(texts []string) object {
	var data []object
	for i, text := range slices.Backward(texts) {
		data = append(data, object{"object": "embedding", "index": i, "embedding": Vector(text)})
	}
	return object{"object": "list", "data": data}
}
