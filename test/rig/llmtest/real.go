package llmtest

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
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
	home, addr := modelHome(t, model), testenv.FreeAddr(t)
	env := testenv.Env{"OLLAMA_HOST": addr, "OLLAMA_NO_CLOUD": "1"}
	serve(t, "http://"+addr+"/api/version", command(t, home, env, "ollama", "serve"))

	testenv.WriteFile(t, home, "Modelfile", `FROM ./tiny.gguf
TEMPLATE """{{ range .Tools }}{{ . }}
{{ end }}{{ range .Messages }}{{ .Role }}: {{ .Content }}{{ if .ToolCalls }}<tool_call>
{{- range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}</tool_call>{{ end }}
{{ end }}assistant:"""
PARAMETER num_thread 1
`)
	testenv.Output(t, command(t, home, env, "ollama", "create", model))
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
	home, addr := modelHome(t, model), testenv.FreeAddr(t)
	host, port, _ := strings.Cut(addr, ":")
	flags = append(flags,
		"--host", host, "--port", port, "--offline", "--no-webui", "--threads", "1", "--parallel", "1",
		"--model", "tiny.gguf", "--alias", model)
	serve(t, "http://"+addr+"/health", command(t, home, nil, "llama-server", flags...))
	return "http://" + addr
}

func modelHome(t testing.TB, model string) string {
	t.Helper()
	home := t.TempDir()
	testenv.WriteFile(t, home, "tiny.gguf", string(tinyModel(model)))
	return home
}

// command gives a program a home of its own, so that it never finds the
// developer's models and settings.
func command(t testing.TB, home string, env testenv.Env, program string, args ...string) *exec.Cmd {
	cmd := testenv.Command(t, program, args...)
	cmd.Dir, cmd.Env = home, env.With(testenv.Env{"HOME": home, "TMPDIR": home, "PATH": os.Getenv("PATH")}).List()
	// A kill would leave Ollama's model runner behind.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// serve starts cmd and returns once readyURL answers.
func serve(t testing.TB, readyURL string, cmd *exec.Cmd) {
	t.Helper()
	server := testenv.Start(t, cmd)
	server.Timeout = startTime
	server.AwaitOK(readyURL)
}
