package jsonscan

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAFieldReadsTheSameHoweverItsTextIsCut(t *testing.T) {
	t.Parallel()
	pieces := []string{"a", "u", "d83d", " ", "\n", "\t", `"`, `\`, "/", "é", "日", "😀", "<think>", `"argument":"`, "}"}
	texts := rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40)
	for seed := range 400 {
		want := strings.Join(texts.Example(seed), "")
		quoted, err := json.Marshal(want)
		require.NoError(t, err)
		if seed%2 == 1 {
			quoted = []byte(`"`)
			for _, unit := range utf16.Encode([]rune(want)) {
				quoted = fmt.Appendf(quoted, `\u%04X`, unit)
			}
			quoted = append(quoted, '"')
		}
		before := strings.Repeat(`<think> \"argument\": \"x`, seed%5)
		reply := fmt.Sprintf("```json\n{\"reason\": \"%s\",\n \"Argument\" : %s, \"vote\": \"Merge\"}", before, quoted)

		reader := NewFieldReader("argument")
		var got strings.Builder
		for random := rand.New(rand.NewPCG(uint64(seed), 0)); reply != ""; {
			n := min(len(reply), 1+random.IntN(1+seed%20))
			got.WriteString(reader.Next(reply[:n]))
			reply = reply[n:]
		}

		require.Equal(t, want, got.String(), "seed %d", seed)
	}
}
