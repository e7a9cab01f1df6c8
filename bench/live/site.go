// Package live runs the real binaries against a model server that really
// waits, and uses them as a client would. Everything listens on loopback.
package live

import (
	"context"
	"net/http"
	"sync/atomic"

	"delibera/test/rig/stack"
)

// A Site is one API node and its workers.
type Site struct {
	API     Node
	Workers []Node

	binaries stack.Binaries
	env      stack.Env
	url      string
	http     *http.Client
	repeats  atomic.Int64
}

// Start runs an API node, with no workers yet. The settings add to those that
// name Redis and the model.
func Start(ctx context.Context, binaries stack.Binaries, redisAddr string, model *Model, settings stack.Env) (*Site, error) {
	s := &Site{
		binaries: binaries,
		http:     &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1024}},
		env: stack.Env{
			"DELIBERA_REDIS_URL":    redisAddr,
			"DELIBERA_OPS_ADDR":     "127.0.0.1:0",
			"DELIBERA_OUTPUT_DIR":   "",
			"DELIBERA_PROVIDER":     "openai",
			"DELIBERA_PROVIDER_URL": model.server.URL + "/v1",
			"DELIBERA_MODEL":        "bench",
		}.With(settings),
	}
	process, url, err := binaries.StartAPI(ctx, s.env)
	if err != nil {
		return nil, err
	}
	s.url = url
	s.API, err = NodeOf(ctx, process)
	return s, err
}

// AddWorker starts one more worker.
func (s *Site) AddWorker(ctx context.Context) error {
	process, err := s.binaries.StartWorker(ctx, s.env)
	if err != nil {
		return err
	}
	node, err := NodeOf(ctx, process)
	if err == nil {
		s.Workers = append(s.Workers, node)
	}
	return err
}

// Close kills every process.
func (s *Site) Close() {
	s.http.CloseIdleConnections()
	s.API.process.Kill()
	for _, worker := range s.Workers {
		worker.process.Kill()
	}
}
