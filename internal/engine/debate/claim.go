package debate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"delibera/internal/engine/council"
	"delibera/internal/engine/evidence"
)

// A claim is a [council.Claim] with the bytes that its quote covers.
type claim struct {
	council.Claim
	Span evidence.Span `json:"span,omitzero"`
	// Hint is where the member said to look. It is kept only while the quote is not found.
	Hint hint `json:"hint,omitzero"`
	// askedAgain says that the member has answered a request for a better quote.
	askedAgain bool
}

// A hint is an [evidence.Hint] as the log holds it.
type hint struct {
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitzero"`
}

// A placeReply is where a member says that a problem is. It has no field for
// whether that is true: only code decides that.
type placeReply struct {
	Quote string      `json:"quote"`
	Path  lenientText `json:"path"`
	Line  lenientText `json:"line"`
}

var firstNumber = regexp.MustCompile(`\d+`)

// hint reads 12, "12" and "L12-14" alike. Anything else is no hint, which is not
// worth a repair.
func (r placeReply) hint() hint {
	line, _ := strconv.Atoi(firstNumber.FindString(string(r.Line)))
	return hint{Path: strings.TrimSpace(string(r.Path)), Line: line}
}

type claimReply struct {
	Severity    string `json:"severity"`
	Description string `json:"description"`
	Suggestion  string `json:"suggestion"`
	placeReply
}

// parseClaims reads the findings of a reply, and looks their quotes up in the
// part that the seat was shown, which is zero for the whole input.
func (p *prepared) parseClaims(replies []claimReply, shown evidence.Span) ([]claim, error) {
	var claims []claim
	for _, reply := range replies {
		if strings.TrimSpace(reply.Description+reply.Quote) == "" {
			continue
		}
		severity, err := pick("severity", reply.Severity, council.Severities())
		if err != nil {
			return nil, err
		}
		c := claim{Claim: council.Claim{
			Severity: severity, Description: strings.TrimSpace(reply.Description), Suggestion: strings.TrimSpace(reply.Suggestion),
		}}
		if at, found := p.locate(reply.placeReply, shown); found {
			c.moveTo(at)
		} else {
			c.Quote, c.Hint = reply.Quote, reply.hint()
		}
		if !slices.Contains(claims, c) {
			claims = append(claims, c)
		}
	}
	return claims, nil
}

// A place is where code found a quote, and the source's own text there.
type place struct {
	Quote    string           `json:"quote"`
	Location council.Location `json:"location"`
	Span     evidence.Span    `json:"span,omitzero"`
}

func (c *claim) moveTo(at place) {
	c.Verified, c.Quote, c.Location, c.Span, c.Hint = true, at.Quote, at.Location, at.Span, hint{}
}

// locate looks a quote up in the input, and then in the passages.
func (p *prepared) locate(reply placeReply, shown evidence.Span) (place, bool) {
	match, found := p.quotable.Find(reply.Quote, evidence.Hint(reply.hint()), shown)
	if !found {
		return p.passages.find(reply.Quote)
	}
	at := match.Location
	return place{Quote: match.Text, Span: match.Span, Location: council.Location{
		Path: at.Path, Line: at.Line, Removed: at.Removed, OldLine: at.OldLine, Ambiguous: at.Ambiguous,
	}}, true
}

// needsPlace reports whether the claim is a Blocker or a Major whose quote was not
// found, and so is worth a request to quote again.
func (c *claim) needsPlace() bool { return !c.Verified && c.Severity.GraverThan(council.Minor) }

// describePlace tells a member where the claim is.
func describePlace(c council.Claim) string {
	if !c.Verified {
		return "its quote was NOT found in the input"
	}
	return "at " + c.Location.String()
}
