package llmtest

import (
	"bytes"
	"context"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"delibera/test/rig/testenv"
)

const (
	// TinyModel is the generated model that the real servers offer. It reads one
	// token for each character and writes runs of letters, so it tests protocols
	// and never judgment.
	TinyModel = "tiny"
	// TinyWindow is the most tokens that it takes.
	TinyWindow = 32768
	// TinyEmbedder is the generated embedding model. Texts with the same mix of
	// ASCII characters are near each other.
	TinyEmbedder = "tiny-embed"
	// TinyEmbedderWindow is the most tokens that it takes, at about one for each byte.
	TinyEmbedderWindow = 2048

	startTime = 2 * time.Minute
	stopTime  = 10 * time.Second
)

// Ollama starts a real `ollama serve` that offers [TinyModel] until the test
// ends, and returns its URL. See [testenv.Program] for when it is missing.
func Ollama(t testing.TB) string {
	t.Helper()
	return startOllama(t, TinyModel)
}

// OllamaEmbedder is [Ollama] with [TinyEmbedder] as its model.
func OllamaEmbedder(t testing.TB) string {
	t.Helper()
	return startOllama(t, TinyEmbedder)
}

func startOllama(t testing.TB, model string) string {
	t.Helper()
	program := testenv.Program(t, "ollama")
	home, addr := modelHome(t, model), testenv.FreeAddr(t)
	env := []string{"OLLAMA_HOST=" + addr, "OLLAMA_NO_CLOUD=1"}
	serve(t, "http://"+addr+"/api/version", command(t.Context(), home, env, program, "serve"))

	writeFile(t, filepath.Join(home, "Modelfile"), []byte(`FROM ./tiny.gguf
TEMPLATE """{{ range .Tools }}{{ . }}
{{ end }}{{ range .Messages }}{{ .Role }}: {{ .Content }}{{ if .ToolCalls }}<tool_call>
{{- range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}</tool_call>{{ end }}
{{ end }}assistant:"""
PARAMETER num_thread 1
`))
	if out, err := command(t.Context(), home, env, program, "create", model).CombinedOutput(); err != nil {
		t.Fatalf("ollama create: %v\n%s", err, out)
	}
	return "http://" + addr
}

// LlamaServer starts a real llama-server that offers [TinyModel] until the test
// ends, and returns its URL, without /v1. See [testenv.Program] for when it is missing.
func LlamaServer(t testing.TB) string {
	t.Helper()
	return startLlama(t, TinyModel, "--ctx-size", strconv.Itoa(TinyWindow))
}

// LlamaEmbedder is [LlamaServer] with [TinyEmbedder] as its model.
func LlamaEmbedder(t testing.TB) string {
	t.Helper()
	window := strconv.Itoa(TinyEmbedderWindow)
	return startLlama(t, TinyEmbedder, "--embeddings", "--ctx-size", window, "--batch-size", window, "--ubatch-size", window)
}

func startLlama(t testing.TB, model string, flags ...string) string {
	t.Helper()
	program := testenv.Program(t, "llama-server")
	home, addr := modelHome(t, model), testenv.FreeAddr(t)
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		t.Fatal(err)
	}
	flags = append(flags,
		"--host", host, "--port", port, "--offline", "--no-webui", "--threads", "1", "--parallel", "1",
		"--model", "tiny.gguf", "--alias", model)
	serve(t, "http://"+addr+"/health", command(t.Context(), home, nil, program, flags...))
	return "http://" + addr
}

func modelHome(t testing.TB, model string) string {
	t.Helper()
	home := t.TempDir()
	writeFile(t, filepath.Join(home, "tiny.gguf"), tinyModel(model))
	return home
}

func writeFile(t testing.TB, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// command keeps the developer's own models and settings out of reach.
func command(ctx context.Context, home string, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = home
	cmd.Env = append([]string{"HOME=" + home, "TMPDIR=" + home, "PATH=" + os.Getenv("PATH")}, env...)
	// A kill would leave Ollama's model runner behind.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopTime
	return cmd
}

// serve starts cmd and returns once readyURL answers.
func serve(t testing.TB, readyURL string, cmd *exec.Cmd) {
	t.Helper()
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // it ends by a signal, and an early exit is reported below
	}()
	t.Cleanup(func() {
		<-exited
		if t.Failed() {
			const tail = 4 << 10
			t.Logf("the output of %s ends:\n%s", cmd.Path, output.Bytes()[max(0, output.Len()-tail):])
		}
	})

	ctx, cancel := context.WithTimeout(t.Context(), startTime)
	defer cancel()
	for !answers(ctx, readyURL) {
		select {
		case <-exited:
			t.Fatalf("%s exited at start: %s", cmd.Path, cmd.ProcessState)
		case <-ctx.Done():
			t.Fatalf("%s was not ready within %s", cmd.Path, startTime)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func answers(ctx context.Context, url string) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}
