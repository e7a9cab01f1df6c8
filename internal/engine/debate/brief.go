package debate

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"unicode"

	"delibera/internal/engine/evidence"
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
	// partOverhead is the tokens that a reading prompt takes beside the input.
	partOverhead func() int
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
	b.skeleton = sync.OnceValue(func() string { return b.skeletonWith(spec.Input) })
	b.partOverhead = sync.OnceValue(b.measurePartOverhead)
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

// echoes returns a test of whether a reply's object was copied from what the seat
// was shown, where anyone can plant a ballot. The span is zero for the whole input.
func (b *brief) echoes(shown evidence.Span) func(object json.RawMessage) bool {
	skeleton := b.skeleton
	if shown != (evidence.Span{}) {
		skeleton = sync.OnceValue(func() string { return b.skeletonWith(b.source.Show(shown)) })
	}
	return func(object json.RawMessage) bool {
		copied := skeletonOf(string(object))
		return strings.Contains(skeleton(), copied) ||
			slices.ContainsFunc(b.passages, func(p passage) bool { return strings.Contains(skeletonOf(p.Text), copied) })
	}
}

func (b *brief) skeletonWith(input []evidence.Document) string {
	texts := []string{b.spec.Question}
	for _, doc := range input {
		texts = append(texts, doc.Text)
	}
	return skeletonOf(texts...)
}
