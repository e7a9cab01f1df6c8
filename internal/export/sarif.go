package export

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"delibera/internal/council"
	"delibera/internal/plain"
	"delibera/internal/run"
)

// The parts of SARIF 2.1.0 that a debate fills.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		// Results is null, not empty, if there is no verdict: SARIF reads an
		// empty list as a clean bill.
		Results    []sarifResult `json:"results"`
		Properties sarifSummary  `json:"properties"`
	}
	sarifDriver struct {
		Name  string      `json:"name"`
		Rules []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               council.Severity `json:"id"`
		ShortDescription sarifText        `json:"shortDescription"`
	}
	sarifInvocation struct {
		ExecutionSuccessful bool                `json:"executionSuccessful"`
		Notifications       []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level   string    `json:"level"`
		Message sarifText `json:"message"`
	}
	sarifSummary struct {
		DebateID       run.ID              `json:"debateId"`
		Status         run.Status          `json:"status"`
		Recommendation string              `json:"recommendation,omitempty"`
		Disposition    council.Disposition `json:"disposition,omitempty"`
	}
	sarifResult struct {
		RuleID       council.Severity  `json:"ruleId"`
		Level        string            `json:"level"`
		Message      sarifText         `json:"message"`
		Locations    []sarifLocation   `json:"locations"`
		Fingerprints map[string]string `json:"partialFingerprints"`
		Properties   struct {
			RaisedBy []council.Role `json:"raisedBy"`
		} `json:"properties"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int       `json:"startLine"`
				Snippet   sarifText `json:"snippet"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
)

// SARIF is the verified findings as results for a code-scanning tool. Findings
// that are not verified have no place to point to, and are notifications.
func SARIF(r Record) ([]byte, error) {
	d := r.Debate
	out := sarifRun{Properties: sarifSummary{DebateID: d.DebateID, Status: d.Status}}
	out.Tool.Driver.Name = "Delibera"
	for _, severity := range council.Severities() {
		out.Tool.Driver.Rules = append(out.Tool.Driver.Rules, sarifRule{severity, sarifText{"A finding that the council rated " + string(severity)}})
	}
	var invocation sarifInvocation
	notify := func(level, text string) {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{level, sarifMessage(text)})
	}
	if v := d.Verdict; v == nil {
		notify("error", cmp.Or(d.ErrorMessage, fmt.Sprintf("The debate is %s, and has no verdict.", d.Status)))
	} else {
		invocation.ExecutionSuccessful = v.Coverage.Complete && !v.Simulated
		out.Results, out.Properties.Recommendation, out.Properties.Disposition = []sarifResult{}, v.Recommendation, v.Disposition
		for _, caveat := range v.Caveats() {
			notify("warning", caveat)
		}
		for _, f := range v.Findings {
			if f.Verified {
				out.Results = append(out.Results, sarifResultOf(f))
			} else {
				notify("note", fmt.Sprintf("Unverified %s, whose quote is not in the input: %s", f.Severity, f.Description))
			}
		}
	}
	out.Invocations = []sarifInvocation{invocation}
	return json.MarshalIndent(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{out}}, "", "  ")
}

func sarifResultOf(f council.Finding) sarifResult {
	var at sarifLocation
	at.Physical.Artifact.URI = (&url.URL{Path: strings.TrimLeft(f.Location.Path, "/")}).String()
	at.Physical.Region.StartLine, at.Physical.Region.Snippet.Text = max(1, f.Location.Line), f.Quote

	text := cmp.Or(f.Description, f.Quote)
	if f.Suggestion != "" {
		text += "\n\nSuggestion: " + f.Suggestion
	}
	// The wording changes from one debate to the next, and the quoted code does not.
	sum := sha256.Sum256([]byte(f.Location.Path + "\n" + strings.Join(strings.Fields(f.Quote), "")))
	result := sarifResult{
		RuleID: f.Severity, Message: sarifMessage(text), Locations: []sarifLocation{at},
		Level:        sarifLevel(f),
		Fingerprints: map[string]string{"quote/v1": hex.EncodeToString(sum[:16])},
	}
	result.Properties.RaisedBy = f.RaisedBy
	return result
}

// sarifLevel is an error only for what held the verdict, since scanners fail a
// check on one. A Blocker that every seat let go of is a warning.
func sarifLevel(f council.Finding) string {
	switch {
	case f.Blocks():
		return "error"
	case f.Severity.Compare(council.Major) <= 0:
		return "warning"
	default:
		return "note"
	}
}

var bracket = regexp.MustCompile(`(\\*)([\[\]])`)

// sarifMessage escapes the brackets with which a SARIF message embeds a link,
// and the braces of its placeholders.
func sarifMessage(text string) sarifText {
	text = bracket.ReplaceAllString(plain.Text(text), `$1$1\$2`)
	return sarifText{strings.NewReplacer("{", "{{", "}", "}}").Replace(text)}
}
