//go:build browser

package console_test

import (
	_ "embed"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"delibera/internal/engine/council"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

//go:embed testdata/refunds.diff
var refundsDiff string

const refundsQuestion = "Is the partial refunds change safe to merge?"

func review(t *testing.T, question, options string) string {
	t.Helper()
	return `{"templateId": "code-review", "question": ` + apptest.JSON(t, question) +
		`, "inputData": {"diff": ` + apptest.JSON(t, refundsDiff) + `}, "options": ` + options + `}`
}

// priced gives the scripted model a price, before any member has started.
func priced(cluster *apptest.Cluster) {
	cluster.Providers(`providers: [{name: test, type: openai, url: "%s/v1", models: [{name: scripted, price: {input: 2, output: 8}}]}]`, cluster.Model.URL)
}

// reviewers is a scripted code review in which two members change their minds
// and one does not. A word in the question makes seats fail.
func reviewers(ask debatetest.Ask) llmtest.Response {
	switch {
	case strings.Contains(ask.Question, "unpaid"), strings.Contains(ask.Question, "short-handed") && ask.Role == "QA":
		return llmtest.Response{Status: http.StatusBadRequest, Error: "the request was refused"}
	case ask.Role == council.Chairman && strings.Contains(ask.Text(), "refund.go"):
		return ruling()
	}
	seat, ok := script()[ask.Role]
	if !ok {
		return ask.Reply().Response()
	}
	vote := seat.votes[min(ask.Round, len(seat.votes))-1]
	reply := debatetest.Reply{Argument: seat.argument, Vote: vote, Reason: seat.reason}
	if ask.Round == 1 {
		reply.Findings = seat.findings
	}
	return reply.Response()
}

type lines struct {
	votes            []string
	argument, reason string
	findings         []debatetest.Finding
}

func script() map[council.Role]lines {
	const merge, escalate, change = "Merge", "Escalate", "RequestChanges"
	return map[council.Role]lines{
		"Reviewer": {
			[]string{change},
			"The new check compares each refund with `order.Paid` alone, so **earlier refunds no longer count**. " +
				"Two refunds of 60 on an order of 100 both pass.\n\nThe old line was right, and partial refunds work with it.",
			"An order can be refunded for more than was paid.",
			[]debatetest.Finding{{
				Severity: council.Blocker, Quote: "if req.Cents > order.Paid {",
				Description: "Earlier refunds are ignored, so repeated partial refunds can add up to more than the customer paid.",
			}},
		},
		"Defender": {
			[]string{merge},
			"The change is small and fixes a real complaint: refunds fail whenever the gateway blinks.\n\n" +
				"The gateway refuses to refund more than the charge, so our own check is only a courtesy.",
			"The gateway enforces the limit itself, and failed refunds hurt customers today.", nil,
		},
		"QA": {
			[]string{merge, escalate, change},
			"No test covers the new paths. I would want two:\n\n- a second refund that exceeds the balance\n- a time-out after the gateway has paid\n\nBoth would fail today.",
			"Both new paths are untested, and wrong.",
			[]debatetest.Finding{{Severity: council.Minor, Quote: "t.Skip(\"flaky\")", Description: "The refund test is skipped."}},
		},
		"SecurityEngineer": {
			[]string{change},
			"The loop repeats a payment with **no idempotency key**. If the gateway pays and its reply is lost, the customer is paid up to three times, and we record one refund.",
			"A lost reply pays the customer again.",
			[]debatetest.Finding{{
				Severity: council.Major, Quote: "err = s.gateway.Refund(ctx, order.ChargeID, req.Cents)",
				Description: "The retry has no idempotency key. A time-out after the gateway has paid sends the money again.",
			}},
		},
		"TechLead": {
			[]string{merge, change},
			"Retrying is the right idea, and both faults are a line each to fix. But this code moves money, and we should not lean on the gateway to keep our books.",
			"Cheap to fix now, costly after release.", nil,
		},
	}
}

func ruling() llmtest.Response {
	text, _ := json.Marshal(params{ // strings and numbers always encode
		"rationale": "The change can pay a customer too much in two ways: the limit forgets earlier refunds, and the retry can send the same " +
			"refund again. Restore the check against the **remaining balance**, and give the gateway an idempotency key.",
		"riskLevel": "High", "confidence": 0.86,
	})
	return llmtest.Response{Text: string(text)}
}
