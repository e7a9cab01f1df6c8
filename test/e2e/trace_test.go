package e2e_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/stack"
	"delibera/test/rig/storetest"
	"delibera/test/rig/telemetrytest"
	"delibera/test/rig/testenv"
)

func TestOneTraceSpansTheAPITheWorkerAndEachModelCall(t *testing.T) {
	t.Parallel()
	const (
		traceID, callerID = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
		apiKey, modelKey  = "secret-key-of-the-tenant", "secret-key-of-the-provider"
	)
	collector := telemetrytest.NewCollector(t)
	model := llmtest.NewServer(t, debatetest.Script(func(ask debatetest.Ask) llmtest.Response {
		reply := ask.Reply()
		reply.Argument, reply.Answer = "A secret argument.", "A secret answer."
		return reply.Response()
	}))
	env := testenv.Env{
		"DELIBERA_REDIS_URL": storetest.URL(t), "DELIBERA_OPS_ADDR": "127.0.0.1:0", "DELIBERA_OUTPUT_DIR": "",
		"DELIBERA_PROVIDER_URL": model.URL, "DELIBERA_PROVIDER_API_KEY": modelKey, "DELIBERA_MODEL": "small",
		"OTEL_EXPORTER_OTLP_ENDPOINT": collector.URL,
	}
	api, url := binaries.StartAPI(t, env.With(testenv.Env{"DELIBERA_API_KEYS": "acme:" + apiKey}))
	client := apptest.NewClient(t, url).With("Authorization", "Bearer "+apiKey)
	id := client.With("Traceparent", "00-"+traceID+"-"+callerID+"-01").With("X-Correlation-Id", "c-1").
		Create(`{"templateId": "general", "question": "Is the secret merger wise?", "options": {"maxRounds": 1}}`).DebateID
	assert.Contains(t, metricsOf(t, api), `delibera_queue_runs{state="queued"} 1`)

	worker := binaries.StartWorker(t, env.With(testenv.Env{"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}))
	require.Equal(t, run.Completed, client.Await(id).Status)
	calls := len(model.Calls())

	assert.Contains(t, metricsOf(t, api), "delibera_viewers ")
	metrics := metricsOf(t, worker)
	assert.Contains(t, metrics, `delibera_queue_runs{state="queued"} 0`)
	assert.Contains(t, metrics, `delibera_worker_runs_total{outcome="completed"} 1`)
	assert.Regexp(t, fmt.Sprintf(`delibera_model_call_duration_seconds_count\{model="small".*\} %d\n`, calls), metrics)
	assert.Regexp(t, `delibera_model_tokens_total\{model="small".*"output"\} [1-9]`, metrics)

	// A process sends its last spans as it stops.
	require.NoError(t, api.Stop())
	require.NoError(t, worker.Stop())
	assert.NotContains(t, collector.Text()+metrics+api.Logs.String()+worker.Logs.String(), "secret")

	children := map[string][]telemetrytest.Span{}
	for _, span := range collector.Spans() {
		if span.Trace == traceID {
			children[span.Parent] = append(children[span.Parent], span)
		}
	}
	require.Len(t, children[callerID], 1)
	request := children[callerID][0]
	assert.Equal(t, []string{"delibera-api", "POST /api/v1/debates/async"}, []string{request.Service, request.Name})
	require.Len(t, children[request.ID], 1)
	process := children[request.ID][0]
	assert.Equal(t, []string{"delibera-worker", "process debate"}, []string{process.Service, process.Name})
	assert.Subset(t, process.Attributes, map[string]string{
		"delibera.run.id": string(id), "delibera.tenant": "acme", "delibera.correlation_id": "c-1",
	})
	steps := map[string]bool{}
	for _, call := range children[process.ID] {
		assert.Equal(t, "chat small", call.Name)
		steps[call.Attributes["delibera.step"]] = true
	}
	assert.Len(t, steps, calls, "each call has a span that names its step")
}

func metricsOf(t *testing.T, p *testenv.Process) string {
	t.Helper()
	reply := apptest.NewClient(t, "").Get(stack.MetricsURL(p))
	require.Equal(t, http.StatusOK, reply.Status)
	return reply.Body
}
