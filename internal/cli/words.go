package cli

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"delibera/internal/cli/screen"
	"delibera/internal/engine/council"
	"delibera/internal/queue/run"
)

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return message.NewPrinter(language.English).Sprintf("%d %s", n, noun)
}

// spent is what a run has cost in tokens, money and time.
func spent(at standing) string {
	parts := []string{count(0, "token")}
	if at.tokens != nil {
		if parts[0] = count(at.tokens.TotalTokens, "token"); at.tokens.CostUSD > 0 {
			parts = append(parts, fmt.Sprintf("$%.4f", at.tokens.CostUSD))
		}
	}
	if !at.endedAt.IsZero() {
		parts = append(parts, at.endedAt.Sub(at.createdAt).Round(100*time.Millisecond).String())
	}
	return strings.Join(parts, " · ")
}

// age is how long ago something was, in its largest unit.
func age(t time.Time) string {
	const day = 24 * time.Hour
	switch d := max(0, time.Since(t)); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/day)
	}
}

func styleOf(d council.Disposition) screen.Style {
	switch d {
	case council.Approving:
		return screen.Good
	case council.Rejecting:
		return screen.Bad
	case council.Holding:
		return screen.Warn
	default:
		return screen.Bold
	}
}

func statusSpan(status run.Status) screen.Span {
	style := screen.Plain
	switch status {
	case run.Failed:
		style = screen.Bad
	case run.AwaitingApproval:
		style = screen.Warn
	case run.Pending, run.Running:
		style = screen.Accent
	}
	return style.Of(string(status))
}
