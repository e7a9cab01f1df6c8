//go:build drill

package drill

import (
	"bytes"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/test/rig/testenv"
)

// tearAOF is a crash in the middle of a write to the append-only file. On its first restart Redis
// drops only the broken command and leaves the transaction open. On its second it applies the part
// that is left, ahead of all that was written in between.
//
// A real crash can tear only what no client has had a reply to. So replies are withheld first, and
// the cut is in what was written after that.
func (f *fleet) tearAOF(random *rand.Rand) {
	primary := f.primary.Load()
	path := primary.AOF()
	var answered int64
	mute := func() {
		f.tap.muted.Store(true)
		if info, err := os.Stat(path); assert.NoError(f.t, err) {
			answered = info.Size()
		}
	}
	// The words aim at an answer, the close of a round, an ending, a new debate and a claim.
	words := []string{`"type":"turn"`, `"type":"round"`, `"type":"completed"`, `"question":`, "evalsha"}
	word, place := words[random.IntN(len(words))], random.Float64()
	if !f.tap.await(word, 2*time.Second, mute) && !f.tap.await(`"step":`, pastLease, mute) {
		return // no debate is moving
	}
	time.Sleep(100 * time.Millisecond)
	primary.Kill()

	aof, err := os.ReadFile(path)
	require.NoError(f.t, err)
	if start, end, ok := cutTransaction(aof[answered:], word, place); ok {
		f.torn = append(f.torn, string(aof[answered:][start:end]))
		testenv.WriteFile(f.t, f.t.ArtifactDir(), time.Now().Format("torn-150405.000.aof"), f.torn[len(f.torn)-1])
		require.NoError(f.t, os.Truncate(path, answered+int64(end)))
	}
	f.restartRedis()

	// Until a later transaction closes the open one, another restart would drop acknowledged writes.
	time.Sleep(between(random, 300*time.Millisecond, time.Second))
	testenv.Until(f.t, "a later transaction is written", func() bool {
		return primary.Client.Eval(f.t.Context(), "redis.call('SET', KEYS[1], '') return redis.call('DEL', KEYS[1])", []string{"drill"}).Err() == nil
	})
	primary.Kill()
	f.restartRedis()
}

var (
	transaction  = regexp.MustCompile(`(?s)\*1\r\n\$5\r\nMULTI\r\n.*?\*1\r\n\$4\r\nEXEC\r\n`)
	commandStart = regexp.MustCompile(`\*\d+\r\n\$\d+\r\n\w+`)
)

// cutTransaction picks a transaction that changes a run, one with the word if it can. It returns
// where that starts, and a place inside one of its commands that leaves at least one whole.
func cutTransaction(aof []byte, word string, place float64) (start, end int, ok bool) {
	all := transaction.FindAllIndex(aof, -1)
	for _, wanted := range []string{word, "state:"} {
		i := slices.IndexFunc(all, func(at []int) bool {
			return bytes.Contains(aof[at[0]:at[1]], []byte(wanted))
		})
		if i < 0 {
			continue
		}
		start = all[i][0]
		later := commandStart.FindAllIndex(aof[start:all[i][1]], -1)[2:] // after MULTI and the first
		return start, start + later[int(place*float64(len(later)))][1] - 1, true
	}
	return 0, 0, false
}

// timesTorn counts the torn transactions whose remains have the text.
func (f *fleet) timesTorn(text string) (n int) {
	for _, part := range f.torn {
		if strings.Contains(part, text) {
			n++
		}
	}
	return n
}

func TestDrillCutsInsideACommandOfATransaction(t *testing.T) {
	command := func(name, arg string) string { return "*2\r\n$3\r\n" + name + "\r\n$7\r\n" + arg + "\r\n" }
	const multi, exec = "*1\r\n$5\r\nMULTI\r\n", "*1\r\n$4\r\nEXEC\r\n"
	other, first := multi+command("DEL", "other:a")+exec, multi+command("DEL", "state:a")
	aof := other + first + command("DEL", "state:b") + exec
	for place, want := range map[float64]string{0: first + "*2\r\n$3\r\nDE", 0.99: aof[len(other) : len(aof)-len("C\r\n")]} {
		start, end, ok := cutTransaction([]byte(aof), "absent", place)
		require.True(t, ok)
		assert.Equal(t, want, aof[start:end])
	}
	_, _, ok := cutTransaction([]byte(other), "absent", 0)
	assert.False(t, ok)
}
