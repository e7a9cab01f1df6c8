package e2e_test

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/stack"
	"delibera/test/rig/testenv"
)

func TestTheBinariesOfAnArchiveRunADebateOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	model := llmtest.NewServer(t, debatetest.Agree)
	d := newDesk(t, model)
	// The test's own build flags spare a second build of every dependency. In CI they are the release's.
	dist := exec.CommandContext(t.Context(), testenv.Program(t, "make"), "-C", "../..", "dist", "DIST="+d.dir,
		"VERSION=v1.2.3", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "DIST_BUILD=go build")
	output, err := dist.CombinedOutput()
	require.NoError(t, err, "%s", output)

	name := "delibera_v1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH
	d.sh(0, "$(command -v sha256sum || echo shasum -a 256) -c delibera_v1.2.3_SHA256SUMS && tar -xzf "+name+".tar.gz")
	d.dir = filepath.Join(d.dir, name)
	for _, program := range []string{"api", "worker", "delibera"} {
		assert.Equal(t, "delibera version v1.2.3\n", d.sh(0, "./"+program+" --version"))
	}
	assert.Contains(t, d.sh(0, "DELIBERA_TEMPLATES_DIR=examples/councils ./delibera ask -t migration-review 'May we?'"), "Verdict: Run")

	env := installation(t, model)
	serve := func(program, ready string) []string {
		p, err := stack.Start(testenv.Program(t, "sh"), env.With(stack.Env{"DELIBERA_HTTP_ADDR": "127.0.0.1:0"}), "-c", `cd "$0" && exec ./`+program, d.dir)
		require.NoError(t, err)
		own(t, p)
		match, err := p.Await(patiently(t), ready)
		require.NoError(t, err)
		return match
	}
	serve("worker", `"worker started"`)
	server := serve("api", `"API listening".*"(http://[^/"]+)`)[1]
	assert.Contains(t, d.sh(0, "./delibera ask --server "+server+" -t risk-committee 'May we?'"), "Verdict: Approve")
}
