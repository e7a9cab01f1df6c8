package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"delibera/internal/api"
	"delibera/internal/council"
	"delibera/internal/debate"
	"delibera/internal/plain"
)

// A printer shows a debate. All that it writes goes through [plain.Text].
type printer struct{ result, progress io.Writer }

func say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, plain.Text(fmt.Sprintf(format, args...)))
}

func (p printer) warn(warnings []string) {
	for _, warning := range warnings {
		say(p.progress, "warning: %s", warning)
	}
}

func (p printer) started(d api.Debate) {
	p.warn(d.Warnings)
	say(p.progress, "Asking the %s council: %s\n", d.TemplateID, d.Label)
}

func (p printer) event(event api.Event) error {
	const excerptChars = 72
	switch event.Name {
	case api.EventTurn:
		var turn api.Turn
		if err := json.Unmarshal(event.Data, &turn); err != nil {
			return err
		}
		text := turn.Content
		if turn.Vote != "" {
			text = fmt.Sprintf("[%s] %s", turn.Vote, text)
		}
		if text = plain.Line(text, excerptChars); turn.Error != "" {
			text = "abstained: " + turn.Error
		}
		say(p.progress, "  %-20s %s", turn.Role, text)
	case api.EventRound:
		var round debate.Round
		if err := json.Unmarshal(event.Data, &round); err != nil {
			return err
		}
		say(p.progress, "Round %d of %d (%s): %s\n", round.RoundNumber, round.TotalRounds, round.Phase, round.ChairmanSummary)
	}
	return nil
}

func (p printer) verdict(d api.Debate) {
	v := d.Verdict
	for _, caveat := range v.Caveats() {
		say(p.result, "%s\n", caveat)
	}
	if v.Disposition == "" {
		say(p.result, "Verdict: %s", v.Recommendation)
	} else {
		say(p.result, "Verdict: %s (%s)", v.Recommendation, strings.ToLower(string(v.Disposition)))
	}
	say(p.result, "\nWhy: %s", v.Rationale)
	if v.Objection != "" {
		say(p.result, "\nThe chairman objects: %s", v.Objection)
	}
	section(p.result, "Findings", council.Verified(true, v.Findings), func(f council.Finding) string {
		return fmt.Sprintf("%s at %s: %s", f.Severity, f.Location, f.Description)
	})
	section(p.result, "Unverified findings", council.Verified(false, v.Findings), func(f council.Finding) string {
		return fmt.Sprintf("%s: %s", f.Severity, f.Description)
	})
	section(p.result, "Conditions", v.Conditions, func(c string) string { return c })
	section(p.result, "Risks", v.Risks, func(r council.Risk) string { return fmt.Sprintf("%s: %s", r.Severity, r.Description) })
	took := time.Duration(*d.DurationMs) * time.Millisecond
	say(p.progress, "\n%d tokens in %s", d.TokenStats.TotalTokens, took.Round(100*time.Millisecond))
}

func section[T any](w io.Writer, title string, items []T, text func(T) string) {
	if len(items) > 0 {
		say(w, "\n%s:", title)
	}
	for _, item := range items {
		say(w, "  - %s", text(item))
	}
}
