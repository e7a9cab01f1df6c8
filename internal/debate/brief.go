package debate

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"unicode"

	"delibera/internal/council"
	"delibera/internal/evidence"
	"delibera/internal/llm"
)

// A brief is a spec made ready for use: what all the steps of a debate need to
// know of its input, worked out once.
type brief struct {
	spec   Spec
	source *evidence.Source
	// quotable is where quotes are looked up: the input, or else the question.
	quotable *evidence.Source

	// passages are those retrieved so far, and the one thing here that grows.
	passages shelf

	system      string
	inputTokens int
	// bare opens a prompt with the question, and whole with the input too.
	bare     string
	whole    func() string
	outline  func() string
	skeleton func() string
}

func newBrief(spec Spec) *brief {
	b := &brief{spec: spec, source: evidence.NewSource(spec.Input), system: render("system", spec)}
	b.quotable = b.source
	if len(spec.Input) == 0 {
		b.quotable = evidence.NewSource([]evidence.Document{{Name: "question", Text: spec.Question}})
	}
	shown := b.source.Show(b.source.Whole())
	for _, doc := range shown {
		b.inputTokens += llm.Tokens(doc.Text)
	}
	b.bare = b.matter(nil)
	b.whole = sync.OnceValue(func() string { return b.matter(shown) })
	b.outline = sync.OnceValue(b.source.Outline)
	b.skeleton = sync.OnceValue(func() string {
		texts := []string{spec.Question}
		for _, doc := range spec.Input {
			texts = append(texts, doc.Text)
		}
		return skeletonOf(texts...)
	})
	return b
}

func (b *brief) matter(input []evidence.Document) string {
	return render("matter", Spec{Question: b.spec.Question, Input: input})
}

// skeletonOf is only the letters and digits, which outlast any change of
// layout, quoting or diff markers.
func skeletonOf(texts ...string) string {
	var skeleton strings.Builder
	for _, text := range texts {
		escaped := false // the n of \n is layout too
		for _, r := range text {
			if !escaped && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
				skeleton.WriteRune(r)
			}
			escaped = r == '\\'
		}
	}
	return skeleton.String()
}

// echoes reports whether a reply's object was copied from the input or a
// passage, where anyone can plant a ballot.
func (b *brief) echoes(object json.RawMessage) bool {
	copied := skeletonOf(string(object))
	return strings.Contains(b.skeleton(), copied) ||
		slices.ContainsFunc(b.passages, func(p passage) bool { return strings.Contains(skeletonOf(p.Text), copied) })
}

// A claim is a [council.Claim] with the bytes that its quote covers.
type claim struct {
	council.Claim
	Span evidence.Span `json:"span,omitzero"`
}

// A claimReply has no field with which a model could vouch for itself.
type claimReply struct {
	Severity    string `json:"severity"`
	Description string `json:"description"`
	Quote       string `json:"quote"`
	Suggestion  string `json:"suggestion"`
}

// verify looks up the quotes of a reply, first in the part that was being read.
func (b *brief) verify(replies []claimReply, near evidence.Span) ([]claim, error) {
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
			Severity: severity, Description: strings.TrimSpace(reply.Description),
			Quote: reply.Quote, Suggestion: strings.TrimSpace(reply.Suggestion),
		}}
		if match, found := b.quotable.Find(reply.Quote, evidence.Hint{}, near); found {
			c.Verified, c.Span = true, match.Span
			c.Location = council.Location{Path: match.Location.Path, Line: match.Location.Line, Removed: match.Location.Removed}
		} else {
			c.Location, c.Span, c.Verified = b.passages.find(reply.Quote)
		}
		if !slices.Contains(claims, c) {
			claims = append(claims, c)
		}
	}
	return claims, nil
}
