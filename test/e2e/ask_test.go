package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
)

func TestAskNeedsNoModelAndNoSettingsToSimulate(t *testing.T) {
	t.Parallel()

	output, err := runToEnd(t, binaries.CLI, nil, "ask", "--provider", "simulated", "Should we move to microservices?")

	require.NoError(t, err)
	for _, text := range []string{"Round 1 of 4", "no model judged", "Verdict:"} {
		assert.Contains(t, output, text)
	}
}

func TestAskTakesATemplateAModelAndRounds(t *testing.T) {
	t.Parallel()
	model := llmtest.NewServer(t, debatetest.Agree)

	output, err := runToEnd(t, binaries.CLI, testenv.Env{"DELIBERA_PROVIDER_URL": model.URL},
		"ask", "--template", "risk-committee", "--model", "chosen", "--rounds", "1", "May we?")

	require.NoError(t, err)
	for _, text := range []string{"ComplianceOfficer", "Round 1 of 1", "Approve"} {
		assert.Contains(t, output, text)
	}
	assert.Equal(t, "chosen", model.Calls()[0].Model)
}

func TestAskSaysWhatToDoWhenTheModelCannotBeUsed(t *testing.T) {
	t.Parallel()
	model := llmtest.NewServer(t, debatetest.Agree)
	model.Offer("another")
	env := testenv.Env{"DELIBERA_PROVIDER_URL": model.URL}

	unpulled, err := runToEnd(t, binaries.CLI, env, "ask", "May we?")
	require.EqualError(t, err, "exit status 3")
	assert.Contains(t, unpulled, "ollama pull qwen2.5:14b")

	model.Down()
	unreachable, err := runToEnd(t, binaries.CLI, env, "ask", "May we?")
	require.EqualError(t, err, "exit status 3")
	assert.Contains(t, unreachable, "ollama serve")
	assert.Contains(t, unreachable, "--provider simulated")
}

func TestAKeyGoesToTheProviderOfTheFlagOnlyIfNoOtherIsNamed(t *testing.T) {
	t.Parallel()
	model := llmtest.NewServer(t, debatetest.Agree)
	env := testenv.Env{"DELIBERA_PROVIDER_URL": model.URL, "DELIBERA_PROVIDER_API_KEY": "the-key", "DELIBERA_MODEL": "m"}

	// Azure has no address of its own, so nothing is dialled once the other provider's is dropped.
	for _, args := range [][]string{{"ask", "May we?"}, {"doctor"}} {
		output, err := runToEnd(t, binaries.CLI, env.With(testenv.Env{"DELIBERA_PROVIDER": "ollama"}), append(args, "--provider", "azure")...)
		require.EqualError(t, err, "exit status 3")
		assert.Contains(t, output, "the key in the environment is for ollama")
	}
	assert.Empty(t, model.Calls())

	_, err := runToEnd(t, binaries.CLI, env, "ask", "--provider", "anthropic", "--rounds", "1", "May we?")
	require.NoError(t, err)
	assert.Equal(t, "the-key", model.Calls()[0].Header.Get("X-Api-Key"))
}
