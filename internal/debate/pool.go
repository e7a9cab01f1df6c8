package debate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"delibera/internal/council"
	"delibera/internal/evidence"
	"delibera/internal/llm"
)

// A pool is the findings of all the members, in the order that they were first
// raised. Nothing is ever taken out of it, so an id keeps its meaning.
type pool []pooled

// A pooled finding is the claims about one place, and each seat's last word on it.
type pooled struct {
	id      string
	claims  []raised
	stances map[council.Role]stance
}

type raised struct {
	claim
	role council.Role
	// revises marks a claim whose seat had challenged the finding as it stood.
	revises bool
}

// A stance is for a finding, at some severity, or against it, with none.
type stance struct {
	severity council.Severity
	round    int
}

// with returns the pool after a round, and leaves p as it was. Seats are taken
// in order, so the result does not depend on who answered first.
func (p pool) with(t *Transcript, round int, roles []council.Role) pool {
	next := make(pool, len(p))
	for i, f := range p {
		next[i] = pooled{f.id, slices.Clip(f.claims), maps.Clone(f.stances)}
	}
	for _, role := range roles {
		turn := t.turns[round][role].Answer
		for i, shown := range p {
			// Whoever says both has not withdrawn it.
			switch {
			case slices.Contains(turn.Supports, shown.id):
				next[i].stances[role] = stance{shown.lead().Severity, round}
			case slices.Contains(turn.Challenges, shown.id):
				next[i].stances[role] = stance{"", round}
			}
		}
		for _, part := range t.partsRead(role) {
			if part.round == round {
				next = next.add(role, round, part.Answer.Findings)
			}
		}
		next = next.add(role, round, turn.Findings)
	}
	return next
}

// add takes in the claims of one reply. Two of them are never merged with each
// other: their author took them for two problems.
func (p pool) add(role council.Role, round int, claims []claim) pool {
	var taken []string
	for _, c := range claims {
		i := slices.IndexFunc(p, func(f pooled) bool { return f.claims[0].repeats(c) && !slices.Contains(taken, f.id) })
		if i < 0 {
			i, p = len(p), append(p, pooled{id: fmt.Sprintf("F%d", len(p)+1), stances: map[council.Role]stance{}})
		}
		held, spoke := p[i].stances[role]
		p[i].claims = append(p[i].claims, raised{c, role, spoke && held.severity == ""})
		// A lesser remark on the same line takes nothing back.
		if held.severity == "" || c.Severity.Compare(held.severity) <= 0 {
			p[i].stances[role] = stance{c.Severity, round}
		}
		taken = append(taken, p[i].id)
	}
	return p
}

// repeats reports whether two claims are about the same text.
func (c claim) repeats(other claim) bool {
	switch {
	case c.Verified != other.Verified, c.Location.DocumentID != other.Location.DocumentID:
		return false
	case !c.Verified && strings.TrimSpace(c.Quote) == "":
		return strings.EqualFold(c.Description, other.Description)
	case !c.Verified:
		return strings.TrimSpace(c.Quote) == strings.TrimSpace(other.Quote)
	}
	a, b := c.Span, other.Span
	shared := min(a.To, b.To) - max(a.From, b.From)
	return shared > 0 && (c.Location == other.Location || 2*shared >= max(a.To-a.From, b.To-b.From))
}

// lead is the gravest claim that its seat has not revised.
func (f pooled) lead() claim {
	var latest []raised
	for _, r := range f.claims {
		latest = append(slices.DeleteFunc(latest, func(l raised) bool { return r.revises && l.role == r.role }), r)
	}
	return slices.MinFunc(latest, func(a, b raised) int { return a.Severity.Compare(b.Severity) }).claim
}

// ranked is the pool with the verified findings first, and then the gravest.
// When a prompt must be cut, it is the others that go.
func (p pool) ranked() pool {
	leads := make(map[string]claim, len(p))
	for _, f := range p {
		leads[f.id] = f.lead()
	}
	return slices.SortedStableFunc(slices.Values(p), func(f, g pooled) int {
		a, b := leads[f.id], leads[g.id]
		switch {
		case a.Verified == b.Verified:
			return a.Severity.Compare(b.Severity)
		case a.Verified:
			return -1
		default:
			return 1
		}
	})
}

// findings is the pool as the verdict gives it.
func (t *Transcript) findings(c council.Council) []council.Finding {
	findings := []council.Finding{}
	for _, f := range t.pool.ranked() {
		finding := council.Finding{ID: f.id, Claim: f.lead().Claim}
		for _, role := range c.Roles() {
			t.credit(&finding, c, f, role)
		}
		if len(finding.UpheldBy) > 0 {
			finding.Severity = council.Blocker // though whoever raised it may have backed down
		}
		findings = append(findings, finding)
	}
	return findings
}

// credit adds one seat's part to a finding.
func (t *Transcript) credit(finding *council.Finding, c council.Council, f pooled, role council.Role) {
	last, spoke := f.stances[role]
	if !spoke {
		return
	}
	own := slices.DeleteFunc(slices.Clone(f.claims), func(r raised) bool { return r.role != role })
	for _, r := range own {
		if r.Description != finding.Description && !slices.Contains(finding.Also, r.Description) {
			finding.Also = append(finding.Also, r.Description)
		}
	}
	if len(own) > 0 {
		finding.RaisedBy = append(finding.RaisedBy, role)
	} else if last.severity != "" {
		finding.SupportedBy = append(finding.SupportedBy, role)
	}
	if last.severity == "" {
		finding.ChallengedBy = append(finding.ChallengedBy, role)
	}
	// Silence withdraws a Blocker only if the seat went on to vote for approval.
	round, vote := t.lastVote(role, len(t.Rounds))
	if last.severity == council.Blocker && (round <= last.round || c.Outcomes.Disposition(vote) != council.Approving) {
		finding.UpheldBy = append(finding.UpheldBy, role)
	}
}

// listFindings is the findings for a prompt, without who raised or backed them.
func listFindings(findings pool) string {
	const maxQuoteTokens = 100
	var list strings.Builder
	for _, f := range findings {
		lead := f.lead()
		fmt.Fprintf(&list, "%s (%s, %s): %s\nQuote: %s\n\n", f.id, lead.Severity, lead.place(), lead.Description, llm.Head(lead.Quote, maxQuoteTokens))
	}
	return strings.TrimSpace(list.String())
}

func (c claim) place() string {
	if !c.Verified {
		return "its quote is NOT in the input"
	}
	return "at " + c.Location.String()
}

// excerpts is the input around the findings, until it fills the room.
func (b *brief) excerpts(findings pool, room int) string {
	const contextLines = 4
	var text strings.Builder
	for _, f := range findings {
		if lead := f.lead(); lead.Span != (evidence.Span{}) && lead.Location.DocumentID == "" && room > 0 {
			excerpt := fmt.Sprintf("%s, %s:\n%s\n\n", f.id, lead.Location, strings.TrimRight(b.quotable.Excerpt(lead.Span, contextLines), "\r\n"))
			text.WriteString(excerpt)
			room -= llm.Tokens(excerpt)
		}
	}
	return strings.TrimSpace(text.String())
}

// ids reads the findings that a reply refers to, forgiving "f2" and "2".
func (p pool) ids(names []lenientText) []string {
	var ids []string
	for _, name := range names {
		id := "F" + strings.TrimLeft(strings.TrimSpace(string(name)), "Ff#")
		if slices.ContainsFunc(p, func(f pooled) bool { return f.id == id }) {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
	return slices.Compact(ids)
}
