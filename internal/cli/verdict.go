package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"delibera/internal/api"
	"delibera/internal/cli/screen"
	"delibera/internal/council"
)

// printDebate prints a debate's verdict, or the one proposed at its gate.
func printDebate(out *screen.Screen, d api.Debate) {
	if d.Verdict != nil {
		printVerdict(out, *d.Verdict, d.Voting)
	}
	if gate := d.PendingApproval; gate != nil {
		printGate(out, *gate)
		var proposed council.Verdict
		if json.Unmarshal(gate.Proposed, &proposed) == nil {
			printEvidence(out, proposed)
		}
	}
}

func printVerdict(out *screen.Screen, v council.Verdict, voting *council.Voting) {
	for _, caveat := range v.Caveats() {
		out.Block("", screen.Warn.Of(caveat).Flat())
		out.Print()
	}
	if v.Disposition == "" {
		out.Print(screen.Bold.Of("Verdict:"))
		out.Block("  ", screen.Plain.Of(v.Recommendation))
	} else {
		out.Print(screen.Bold.Of("Verdict: "), styleOf(v.Disposition).Of(v.Recommendation).Flat(),
			screen.Plain.Sprintf(" (%s)", strings.ToLower(string(v.Disposition))))
		out.Block("  ", screen.Dim.Of(figures(v, voting)))
	}
	prose := func(title, text string) {
		if text != "" {
			heading(out, title)
			out.Block("  ", screen.Plain.Of(text))
		}
	}
	prose("Why", v.Rationale)
	prose("The chairman objects", v.Objection)
	printEvidence(out, v)
	bullets(out, "Conditions", v.Conditions, func(c string) string { return c })
	bullets(out, "Risks", v.Risks, func(r council.Risk) string {
		return strings.TrimSpace(fmt.Sprintf("%s: %s %s", r.Severity, r.Description, r.Mitigation))
	})
	bullets(out, "Sources", v.Citations, func(c council.Citation) string { return fmt.Sprintf("%s: “%s”", c.Title, c.Quote) })
	if v.Approval != nil {
		prose("At the gate", v.Approval.Decision+" "+v.Approval.Note)
	}
}

func figures(v council.Verdict, voting *council.Voting) string {
	var parts, votes []string
	if voting != nil {
		for _, tally := range voting.Tally {
			if tally.Votes > 0 {
				votes = append(votes, fmt.Sprintf("%s %d", tally.Candidate, tally.Votes))
			}
		}
		parts = append(parts, "votes: "+strings.Join(votes, ", "))
	}
	if v.RiskLevel != "" {
		parts = append(parts, "risk: "+string(v.RiskLevel))
	}
	if v.Confidence != nil {
		parts = append(parts, fmt.Sprintf("confidence: %.0f%%", *v.Confidence*100))
	}
	return strings.Join(parts, " · ")
}

func printEvidence(out *screen.Screen, v council.Verdict) {
	for i, f := range council.Verified(true, v.Findings) {
		if i == 0 {
			heading(out, "Findings")
		} else {
			out.Print()
		}
		printFinding(out, f)
	}
	bullets(out, "Unverified findings (their quotes are not in the input)", council.Verified(false, v.Findings), func(f council.Finding) string {
		return fmt.Sprintf("%s: %s", f.Severity, f.Description)
	})
	bullets(out, "Dissent", v.Dissent, func(d council.Dissent) string { return fmt.Sprintf("%s voted %s: %s", d.Role, d.Vote, d.Reason) })
	bullets(out, "Binary files, which nobody read", v.Coverage.Binaries, func(path string) string { return path })
}

func printFinding(out *screen.Screen, f council.Finding) {
	style := screen.Bold
	switch f.Severity {
	case council.Blocker:
		style = screen.Bad
	case council.Major:
		style = screen.Warn
	}
	place := f.Location.String()
	if f.Location.Removed {
		place += " (removed)"
	}
	out.Block("  ", style.Of(string(f.Severity)+" "), screen.Accent.Of(place), screen.Dim.Of("  "+council.Join(f.RaisedBy)))
	out.Block("    ", screen.Plain.Of(f.Description))
	out.Block("    │ ", screen.Dim.Of(f.Quote))
	if f.Suggestion != "" {
		out.Block("    ", screen.Bold.Of("Fix: "), screen.Plain.Of(f.Suggestion))
	}
}

func heading(out *screen.Screen, title string) {
	out.Print()
	out.Print(screen.Bold.Of(title + ":"))
}

func bullets[T any](out *screen.Screen, title string, items []T, text func(T) string) {
	if len(items) > 0 {
		heading(out, title)
	}
	for _, item := range items {
		out.Bullet(screen.Plain.Of(text(item)))
	}
}
