package corpus_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"delibera/internal/corpus"
)

func TestTermsAreTheSameHoweverATextIsSpelt(t *testing.T) {
	t.Parallel()
	for a, b := range map[string]string{
		"The Backups, failing": "backup failed",
		"ＲＥＤＩＳ\r\n７":           "\ufeffredis 7",
		"cafe\u0301 STRASSE":   "café straße",
		"резервных копий":      "Резервные копии",
		"отчёты":               "отчетами",
	} {
		assert.NotEmpty(t, slices.Collect(corpus.Terms(a)))
		assert.Equal(t, slices.Collect(corpus.Terms(a)), slices.Collect(corpus.Terms(b)))
	}
}

func TestChineseYieldsCharactersAndPairs(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []string{"用", "k8s", "备", "备份", "份", "库"}, slices.Collect(corpus.Terms("用K8s备份，库")))
}

func TestATermIsShortValidTextWithoutPunctuation(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + "\xff x" + strings.Repeat("я", 200)
		for term := range corpus.Terms(text) {
			require.NotEmpty(t, term)
			require.LessOrEqual(t, len(term), 128)
			require.True(t, utf8.ValidString(term))
			require.False(t, strings.ContainsAny(term, "\x00 '\"\\:&|"))
		}
	})
}
