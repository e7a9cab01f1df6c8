package blackbox_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"delibera/internal/app/config"
	"delibera/internal/llm"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

const (
	loggingRule = "No service may log a card number."
	mergingRule = "A branch is safe to merge once it is approved."
)

var policySubjects = strings.Fields(`badge parking holiday laptop visitor invoice travel printer kitchen pension
	bicycle meeting contractor warehouse uniform training overtime postage furniture elevator`)

// policies has a passage on logging, one on merging, and sixty on other subjects.
func policies() string {
	var text strings.Builder
	for _, subject := range policySubjects {
		for _, aspect := range []string{"request", "return", "record"} {
			fmt.Fprintf(&text, "# The %s %s\n\nA manager signs each %[1]s %[2]s, and gives it a number.\n\n", subject, aspect)
		}
	}
	return text.String() + "# Logging\n\n" + loggingRule + "\n\n# Merging\n\n" + mergingRule + "\n"
}

func addedFile(path string, lines ...string) string {
	return fmt.Sprintf("--- /dev/null\n+++ b/%s\n@@ -0,0 +1,%d @@\n+%s\n", path, len(lines), strings.Join(lines, "\n+"))
}

// officeDiff has forty files, each of which shares a word with some policies.
func officeDiff() string {
	var diff strings.Builder
	for i := range 40 {
		var lines []string
		for j := range 60 {
			lines = append(lines, fmt.Sprintf("\t%sTotal%d, err := store.Load(ctx, %d)", policySubjects[i/2], j, i*j))
		}
		diff.WriteString(addedFile(fmt.Sprintf("office/part%d.go", i), lines...))
	}
	return diff.String()
}

func (s corpusClient) review(input map[string]string, knowledge string) api.Debate {
	body := fmt.Sprintf(`{"templateId": "code-review", "question": "Is this safe to merge?", "inputData": %s, "knowledgeText": %q,
		"corpusIds": [%q], "options": {"maxRounds": 1}}`, apptest.JSON(s.t, input), knowledge, s.id)
	return apptest.As[api.Debate](s.Post("/debates", body), http.StatusCreated)
}

func TestTheKeeperFindsThePolicyThatTheInputBreaks(t *testing.T) {
	t.Parallel()
	pay := addedFile("pay.go", "\tlog.Printf(\"charging %s\", cardNumber)")
	for name, input := range map[string]map[string]string{
		"camel case":                    {"diff": addedFile("pay.go", "\tprintln(req.CardNumber)")},
		"snake case":                    {"diff": addedFile("pay.py", "print(card_number)")},
		"the last file of a large diff": {"diff": officeDiff() + pay},
		"the end of a long text":        {"plan": strings.Repeat("The team meets, and talks over the week.\n\n", 2000) + "We will log card numbers."},
	} {
		for search, model := range map[string]string{"keyword": "", "hybrid": "embed"} {
			t.Run(name+" by "+search, func(t *testing.T) {
				t.Parallel()
				cluster, node := apptest.Start(t, debatetest.Agree, func(c *config.Config) {
					if model != "" {
						embedding(model)(c)
					}
				})
				s := newCorpusClient(t, node.Client, "Policies")
				s.add("", policies())

				s.review(input, "")

				first := cluster.Model.Calls()[0].Text()
				assert.Contains(t, first, loggingRule, "the input's best hit is shown")
				assert.Contains(t, first, "[P1] The badge request: Merging", "the question's best hit leads")
				assert.NotContains(t, first, "[P7]", "no more passages are shown than the budget sets aside")
			})
		}
	}
}

func TestTheLogNamesThePiecesThatWereSearchedAndLeavesTheBackgroundOut(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, debatetest.Agree)
	s := newCorpusClient(t, node.Client, "Policies")
	s.add("", policies())

	d := s.review(map[string]string{"diff": addedFile("pay.go", "log.Print(", "cardNumber)")}, "Bicycle")

	entry := apptest.As[api.Log](node.Get(apptest.Path(d.DebateID)+"/events"), http.StatusOK).Entries[0]
	assert.JSONEq(t, `["Is this safe to merge?"]`, gjson.GetBytes(entry.Data, "queries").Raw)
	assert.JSONEq(t, `["pay.go lines 1 to 2"]`, gjson.GetBytes(entry.Data, "input").Raw)
	assert.NotContains(t, string(entry.Data), "cardNumber")
	assert.NotContains(t, cluster.Model.Calls()[0].Text(), "each bicycle")
}

func TestAPieceTooLongForTheEmbeddingModelIsShortened(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, debatetest.Agree, embedding("embed"))
	s := newCorpusClient(t, node.Client, "Policies")
	s.add("", policies())
	refused := make(chan struct{}, 100)
	cluster.Model.OnEmbed(func(call llmtest.EmbedCall) llmtest.Response {
		if llm.Tokens(call.Texts[0]) > 100 {
			refused <- struct{}{}
			return llmtest.Response{Status: http.StatusBadRequest, Error: "the input length exceeds the context length"}
		}
		return llmtest.Response{}
	})

	s.review(map[string]string{"plan": "We will log card numbers. " + strings.Repeat("It helps support. ", 30)}, "")

	require.NotEmpty(t, refused)
	assert.Contains(t, cluster.Model.Calls()[0].Text(), loggingRule)
}
