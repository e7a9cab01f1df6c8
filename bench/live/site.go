// Package live runs the real binaries against a model server that really waits,
// and puts load on them over loopback. It imports the test rigs and the API's
// types, and none of the servers' code.
package live

import (
	"net/http"
	"sync/atomic"
	"testing"

	"delibera/test/rig/apiclient"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/stack"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

// A Site is one API node and its workers, on a Redis and a model server of their own.
type Site struct {
	Client
	API     Node
	Workers []Node
	Redis   *storetest.Server
	Model   *llmtest.LeanServer
}

// Start runs a site until the test ends. The settings add to those that name
// Redis and the model.
func Start(t testing.TB, binaries stack.Binaries, script llmtest.LeanScript, workers int, settings testenv.Env) *Site {
	t.Helper()
	s := &Site{Redis: storetest.Redis(t), Model: llmtest.NewLeanServer(t, script)}
	env := stack.Settings(s.Redis.URL, s.Model.URL).With(testenv.Env{"DELIBERA_OPS_ADDR": "127.0.0.1:0", "DELIBERA_MODEL": "bench"}).With(settings)
	process, url := binaries.StartAPI(t, env)
	s.API = NodeOf(process)
	keepAlive := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1024}}
	s.Client = Client{api: apiclient.Client{URL: url, HTTP: keepAlive}, repeats: new(atomic.Int64)}
	for range workers {
		s.Workers = append(s.Workers, NodeOf(binaries.StartWorker(t, env)))
	}
	return s
}

// Close kills the API node and the workers before the test ends, and leaves Redis running.
func (s *Site) Close() {
	s.api.HTTP.CloseIdleConnections()
	for _, node := range append([]Node{s.API}, s.Workers...) {
		node.process.Kill()
	}
}
