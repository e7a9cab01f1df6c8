package e2e_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
)

func example(t *testing.T, name string) (path, text string) {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("../../examples", name))
	require.NoError(t, err)
	return path, testenv.ReadFile(t, path)
}

func TestTheExampleGatePassesOnlyAnApprovedPullRequest(t *testing.T) {
	t.Parallel()
	script, _ := example(t, "pull-request/gate.sh")
	_, text := example(t, "pull-request/github.yml")
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	require.NoError(t, yaml.Unmarshal([]byte(text), &workflow))
	step := workflow.Jobs["review"].Steps[1].Run

	model := llmtest.NewServer(t, wary)
	node := startAPI(t, testenv.Env{"DELIBERA_PROVIDER_URL": model.URL, "DELIBERA_API_KEYS": "ci:secret", "DELIBERA_OUTPUT_DIR": ""})
	const title = `Skip "checks" $(touch ran)`
	d := newRepository(t, model).with(testenv.Env{
		"BASE": "main", "TITLE": title, "DELIBERA_SERVER": node.URL, "DELIBERA_API_KEY": "secret",
		"GITHUB_STEP_SUMMARY": "summary.md", "SCRIPT": script,
	})
	d.sh(0, `mkdir .github && cp "$SCRIPT" .github/`)

	assert.Contains(t, d.sh(1, step), "The council wants changes")
	assert.Contains(t, d.sh(0, "cat summary.md"), "Nobody is checked")
	assert.Contains(t, model.Calls()[0].Text(), title)

	d.sh(0, `echo 'checkTwice(user)' > auth.go && git commit -qam Third`)
	assert.Contains(t, d.sh(0, step), "The council approves")
	assert.Contains(t, d.with(testenv.Env{"DELIBERA_API_KEY": ""}).sh(3, step), "There was no review")
}

func TestTheExampleCouncilReviewsAChange(t *testing.T) {
	t.Parallel()
	path, _ := example(t, "councils/migration-review.yaml")
	d := newRepository(t, llmtest.NewServer(t, wary)).with(testenv.Env{"DELIBERA_TEMPLATES_DIR": filepath.Dir(path)})

	output := d.sh(1, "git diff main | delibera review --template migration-review")

	assert.Contains(t, output, "DatabaseAdmin")
	assert.Contains(t, output, "Verdict: Rewrite (rejecting)")
}

func TestTheExampleProvidersSeatThreeVendors(t *testing.T) {
	t.Parallel()
	model := llmtest.NewServer(t, debatetest.Agree)
	_, text := example(t, "providers.yaml")
	// Only the addresses change.
	text = strings.NewReplacer(
		"http://127.0.0.1:11434", model.URL,
		"type: anthropic\n", "type: anthropic\n    url: "+model.URL+"\n",
		"type: openai\n", "type: openai\n    url: "+model.URL+"/v1\n",
	).Replace(text)
	require.Equal(t, strings.Count(text, " type: "), strings.Count(text, model.URL), "a provider would be dialled at its own address")
	d := newRepository(t, model).with(testenv.Env{
		"DELIBERA_PROVIDERS_FILE": "providers.yaml", "DELIBERA_PROVIDER_URL": "", "ANTHROPIC_API_KEY": "a", "OPENAI_API_KEY": "o",
	})
	testenv.WriteFile(t, d.dir, "providers.yaml", text)

	output := d.sh(0, "delibera review --rounds 1 main")

	seated := map[string]string{}
	for _, call := range model.Calls() {
		seated[string(debatetest.Parse(call).Role)] = call.Model
	}
	assert.Subset(t, seated, map[string]string{"QA": "qwen2.5:14b", "SecurityEngineer": "gpt-6.2-sol", "Chairman": "claude-sonnet-5-5"})
	assert.Regexp(t, `tokens · \$0\.\d+`, output)
}

func TestSeatRulesAreCheckedAgainstOwnTemplatesAndWorkflows(t *testing.T) {
	t.Parallel()
	council, _ := example(t, "councils/migration-review.yaml")
	workflow, _ := example(t, "workflows/council_review.toml")
	d := newRepository(t, llmtest.NewServer(t, debatetest.Agree)).with(testenv.Env{"DELIBERA_PROVIDERS_FILE": "providers.yaml"})
	testenv.WriteFile(t, d.dir, "providers.yaml", `providers: [{name: a, type: simulated}]
seats:
  - {template: migration-review, role: DatabaseAdmin, provider: a}
  - {template: council_review, provider: a}
  - {template: task_planning, role: planner, provider: a}
  - {template: scenario, role: Poet, provider: a}
`)

	output := d.sh(3, "delibera ask Why?")
	assert.Contains(t, output, `providers.yaml:3: seats[0]: the template "migration-review" is not one of`)
	assert.Contains(t, output, "providers.yaml:4: seats[1]")
	d.with(testenv.Env{"DELIBERA_TEMPLATES_DIR": filepath.Dir(council), "DELIBERA_WORKFLOWS_DIR": filepath.Dir(workflow)}).sh(0, "delibera doctor")
}
