package e2e_test

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"delibera/internal/server/api"
	pb "delibera/proto/delibera/v1"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/stack"
	"delibera/test/rig/storetest"
	"delibera/test/rig/telemetrytest"
	"delibera/test/rig/testenv"
)

// grpcExample is the code block of a language in docs/grpc.md.
func grpcExample(t *testing.T, language string) string {
	t.Helper()
	block := regexp.MustCompile("(?s)```" + language + "\r?\n(.*?)```").FindStringSubmatch(testenv.ReadFile(t, "../../docs/grpc.md"))
	require.NotNil(t, block, "docs/grpc.md has no %s block", language)
	return block[1]
}

func TestTheDocumentedGRPCClientWorksFromAnotherModule(t *testing.T) {
	t.Parallel()
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "go.sum", testenv.ReadFile(t, "../../go.sum"))
	testenv.WriteFile(t, dir, "main.go", grpcExample(t, "go"))
	for _, args := range [][]string{
		{"mod", "init", "example.com/ask"},
		{"mod", "edit", "-require", "delibera@v0.0.0", "-replace", "delibera=" + root},
		// In place of `go mod tidy`, which would download the dependencies' own test dependencies.
		{"build", "-mod=mod", "-buildvcs=false", "-ldflags=-s -w", "-o", "ask"},
	} {
		cmd := testenv.Command(t, "go", args...)
		cmd.Dir = dir
		testenv.Output(t, cmd)
	}
	env := installation(t, llmtest.NewServer(t, debatetest.Agree)).With(testenv.Env{"DELIBERA_MAX_ROUNDS": "2"})
	node := startAPI(t, env)
	binaries.StartWorker(t, env)

	out, err := runToEnd(t, filepath.Join(dir, "ask"), nil, strings.TrimPrefix(node.URL, "http://"), "Tabs or spaces?")

	require.NoError(t, err, out)
	debates := apptest.As[[]api.Debate](node.Get("/debates"), http.StatusOK)
	require.Len(t, debates, 1)
	assert.Equal(t, "round 1\nround 2\n"+debates[0].FinalVerdict+"\n", out)
}

// behindTLS puts the documented nginx in front of a node. It returns the proxy's
// address, and the certificate to trust.
func behindTLS(t *testing.T, node *apptest.Client) (addr, certificate string) {
	t.Helper()
	dir, addr := t.TempDir(), testenv.FreeAddr(t)
	donor := httptest.NewTLSServer(nil) // its certificate is good for loopback
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	server := strings.NewReplacer("listen 443", "listen "+addr, "127.0.0.1:8080", strings.TrimPrefix(node.URL, "http://")).Replace(grpcExample(t, "nginx"))
	require.Contains(t, server, "listen "+addr)
	require.Contains(t, server, strings.Replace(node.URL, "http", "grpc", 1))
	certificate = testenv.WriteFile(t, dir, "delibera.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
	testenv.WriteFile(t, dir, "delibera.key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	stack.Nginx(t, dir, server)
	return addr, certificate
}

func TestGrpcurlStreamsADebateLiveThroughTheDocumentedTLSProxy(t *testing.T) {
	t.Parallel()
	grpcurl, pause := testenv.Program(t, "grpcurl"), apptest.PauseRound(2)
	env := installation(t, llmtest.NewServer(t, pause.Respond)).With(testenv.Env{"DELIBERA_MAX_ROUNDS": "2", "DELIBERA_API_KEYS": "acme:acme-key"})
	other := startAPI(t, env).With("Authorization", "Bearer acme-key")
	addr, certificate := behindTLS(t, startAPI(t, env))
	binaries.StartWorker(t, env)
	call := func(method, body string) []string {
		return []string{
			"-cacert", certificate, "-connect-timeout", "60", "-rpc-header", "authorization: Bearer acme-key", "-d", body,
			addr, "delibera.v1.DebateService/" + method,
		}
	}
	id := other.Create(`{"question": "Tabs or spaces?"}`).DebateID

	stream := testenv.Run(t, grpcurl, nil, call("StreamDebate", `{"debateId": "`+string(id)+`"}`)...)
	// The debate cannot end yet, so a buffered event would never come.
	stream.Await(`"roundNumber": 1`)
	pause.Resume()

	require.NoError(t, stream.Wait())
	assert.JSONEq(t, `["started", "round", "round", "completed"]`, gjson.Get(stream.Logs.String(), "..#.@keys.0").Raw)
	refusal, err := runToEnd(t, grpcurl, nil, call("CreateDebate", `{"question": ""}`)...)
	require.Error(t, err)
	assert.Regexp(t, `(?s)InvalidArgument.*google.rpc.BadRequest.*"field": "question"`, refusal)
}

func TestAnOutageShowsInGRPCCodesProbesLogsAndSpans(t *testing.T) {
	t.Parallel()
	redis, collector := storetest.Redis(t), telemetrytest.NewCollector(t)
	env := installation(t, llmtest.NewServer(t, debatetest.Agree))
	node, url := binaries.StartAPI(t, env.With(testenv.Env{"DELIBERA_REDIS_URL": redis.URL, "OTEL_EXPORTER_OTLP_ENDPOINT": collector.URL}))
	conn, err := grpc.NewClient(strings.TrimPrefix(url, "http://"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer conn.Close()
	debates := pb.NewDebateServiceClient(conn)

	_, err = debates.GetDebate(patiently(t), &pb.GetDebateRequest{DebateId: "unknown"})
	assert.Equal(t, codes.NotFound, status.Code(err))
	redis.Kill()
	_, err = debates.CreateDebate(patiently(t), &pb.CreateDebateRequest{Question: "Tabs or spaces?"})
	assert.Equal(t, codes.Unavailable, status.Code(err))
	health, err := grpc_health_v1.NewHealthClient(conn).Check(patiently(t), &grpc_health_v1.HealthCheckRequest{})
	require.NoError(t, err)
	assert.Equal(t, grpc_health_v1.HealthCheckResponse_NOT_SERVING, health.GetStatus())

	// A process sends its last spans as it stops.
	require.NoError(t, node.Stop())
	failed := map[string]bool{}
	for _, span := range collector.Spans() {
		failed[span.Name] = span.Failed
	}
	assert.Equal(t, map[string]bool{"POST /delibera.v1.DebateService/GetDebate": false, "POST /delibera.v1.DebateService/CreateDebate": true}, failed)
	assert.Regexp(t, `(?s)not_found.*unavailable`, node.Logs.String())
	assert.NotContains(t, node.Logs.String(), "grpc.health")
}
