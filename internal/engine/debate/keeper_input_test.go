package debate

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/corpus"
	"delibera/internal/engine/evidence"
	"delibera/internal/llm"
)

func queriesFor(text string) []inputQuery {
	return inputQueries(evidence.NewSource([]evidence.Document{{Name: "input", Text: text}}))
}

func TestANameInCodeHasTheTermsOfItsWords(t *testing.T) {
	t.Parallel()
	for code, words := range map[string]string{
		"cardNumber": "card numbers", "card_number": "card numbers", "CARD_NUMBER": "card numbers", "log.Printf": "logging",
		"rawHTTPRequest2": "HTTP requests", "md5.Sum": "MD5", "PostgreSQL": "postgresql", "номерКарты": "карта", "记录卡号": "卡号",
	} {
		// The second text is too long to be searched for as it is written.
		for _, text := range []string{code, code + strings.Repeat("\nfiller", 9000)} {
			assert.Subset(t, slices.Collect(corpus.Terms(queriesFor(text)[0].text)), slices.Collect(corpus.Terms(words)), code)
		}
	}
}

// madeUpWord is a different word of letters for each number.
func madeUpWord(n int) string {
	return strings.Map(func(digit rune) rune { return 'k' + digit - '0' }, fmt.Sprintf("%05d", n))
}

func TestOneLineCountsWhereverItIsInALargeDiff(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]func(n int) string{
		"repeated words": func(n int) string { return fmt.Sprintf("total%d := %s(ctx)", n, madeUpWord(n%3000)) },
		"hashes":         func(n int) string { return fmt.Sprintf("sum %x", sha256.Sum256(fmt.Append(nil, n))) },
	} {
		for _, at := range []int{0, 97, 200} {
			var diff strings.Builder
			for file := range 201 {
				fmt.Fprintf(&diff, "--- /dev/null\n+++ b/f%d.go\n@@ -0,0 +1,100 @@\n", file)
				for n := range 100 {
					if file == at && n == 99 {
						diff.WriteString("+log.Print(cardNumber)\n")
					} else {
						diff.WriteString("+" + line(100*file+n) + "\n")
					}
				}
			}

			queries := queriesFor(diff.String())

			require.LessOrEqual(t, len(queries), maxInputQueries)
			var all []string
			for _, q := range queries {
				assert.LessOrEqual(t, llm.Tokens(q.text), maxQueryTokens)
				all = slices.AppendSeq(all, corpus.Terms(q.text))
			}
			assert.Subset(t, all, []string{"log", "card", "number"}, "among %s, in file %d", name, at)
		}
	}
}

func TestAnInputWithNothingToSearchForGivesNoQuery(t *testing.T) {
	t.Parallel()
	assert.Empty(t, queriesFor(" \n\n"))
	assert.Empty(t, queriesFor(strings.Repeat("1234 5678\n", 9000)))
}

func TestEachCorpusAndEachOfAFewQueriesGivesItsBest(t *testing.T) {
	t.Parallel()
	list := func(id corpus.ID, query string, texts ...string) hitList {
		l := hitList{corpus: id, query: query, lines: []string{query}, ofInput: query != "safe?"}
		for _, text := range texts {
			l.hits = append(l.hits, corpus.Hit{Chunk: corpus.Chunk{Text: text}})
		}
		return l
	}
	lists := []hitList{
		list("a", "safe?", "vague"), list("a", "pan", "found by meaning"),
		list("a", "log card number", "log card number", "card number", "card log"), list("b", "log card number", "remote"),
	}
	chosen := func(limit int) (texts []string) {
		for _, p := range newPassages(nil, bestFirst(lists, limit), limit) {
			texts = append(texts, p.Text)
		}
		return texts
	}

	assert.Equal(t, []string{"vague", "log card number", "remote"}, chosen(3))
	assert.Equal(t, []string{"vague", "log card number", "remote", "found by meaning"}, chosen(4))
}

func TestOneLineThatMatchesOneSentenceOutweighsWordsSharedByChance(t *testing.T) {
	t.Parallel()
	var scattered []string
	for n := range 30 {
		scattered = append(scattered, madeUpWord(n))
	}
	query := queriesFor(strings.Join(scattered, "\n") + "\nlog.Print(cardNumber)")[0]
	rule := corpus.Hit{Chunk: corpus.Chunk{Heading: "Logging", Text: "Never write a card\nnumber."}}
	long := corpus.Hit{Chunk: corpus.Chunk{Text: strings.Join(scattered, ". ")}}

	hits := bestFirst([]hitList{{query: query.text, lines: query.lines, ofInput: true, hits: []corpus.Hit{long, rule}}}, 1)

	assert.Equal(t, rule, hits[0])
}
