package llmtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

func (s *Server) offered() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.models
}

func (s *Server) has(model string) bool {
	models := s.offered()
	return len(models) == 0 || slices.Contains(models, model)
}

func (s *Server) showModel(w http.ResponseWriter, r *http.Request) {
	var req struct{ Model string }
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil || !s.has(req.Model) {
		notFound(w, ollamaDialect{}, req.Model)
		return
	}
	writeJSON(w, http.StatusOK, object{"capabilities": []string{"completion"}})
}

func (s *Server) getModel(w http.ResponseWriter, r *http.Request) {
	model := r.PathValue("model")
	if !s.has(model) {
		notFound(w, anthropicDialect{}, model)
		return
	}
	writeJSON(w, http.StatusOK, object{"id": model})
}

func (s *Server) listModels(w http.ResponseWriter, _ *http.Request) {
	data := []object{}
	for _, model := range s.offered() {
		data = append(data, object{"id": model})
	}
	writeJSON(w, http.StatusOK, object{"object": "list", "data": data})
}

func notFound(w http.ResponseWriter, d dialect, model string) {
	writeJSON(w, http.StatusNotFound, d.failure(http.StatusNotFound, fmt.Sprintf("model '%s' not found", model)))
}
