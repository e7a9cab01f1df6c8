package bench

import (
	"bytes"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"delibera/bench/live"
	"delibera/bench/measure"
	"delibera/internal/server/api"
	"delibera/test/rig/stack"
	"delibera/test/rig/storetest"
)

const crowdSize, broadcasts = 10_000, 5

// A viewing is what it cost a new process to serve a crowd.
type viewing struct {
	delivery float64 // median milliseconds until the last viewer has an event
	memory   float64 // resident KiB for each viewer, after the events
}

// entertain gathers a crowd, and has send cause each event. The crowd leaves
// afterwards, as two at once would need more files than many systems allow.
func entertain(b *testing.B, node live.Node, url string, viewers int, send func()) viewing {
	b.Helper()
	idle := usage(b, node)
	crowd, err := live.Gather(b.Context(), url, viewers)
	require.NoError(b, err)
	defer crowd.Close()
	var took measure.Series
	for range broadcasts {
		began := time.Now()
		send()
		require.NoError(b, crowd.Await())
		took = append(took, time.Since(began).Seconds()*1e3)
	}
	return viewing{delivery: took.Median(), memory: (usage(b, node).Resident - idle.Resident) / float64(viewers) / 1024}
}

// A show is a viewing of a debate, timed from the models' answers.
type show struct {
	viewing
	// commands are all that Redis ran from before the first viewer came.
	commands float64
	// event is one of those that the viewers got.
	event []byte
}

func holdShow(b *testing.B, viewers int) (s show) {
	b.Helper()
	cue := make(chan struct{})
	v := openVenue(b, live.Script{AnswerBytes: answerBytes, Pieces: 1, WaitFor: cue}, 1, 1)
	defer v.Close()
	id, err := v.Create(b.Context(), live.Review("Should this be merged?", inputBytes, broadcasts+1, api.Options{}), nil)
	require.NoError(b, err)

	before := commandsRun(b, v.redis)
	s.viewing = entertain(b, v.API, v.StreamURL(id), viewers, func() {
		for range debateSeats {
			cue <- struct{}{}
		}
	})
	s.commands = commandsRun(b, v.redis) - before

	list, err := v.Call(b.Context(), http.MethodGet, "/debates/"+string(id)+"/rounds?pageSize=1", nil, nil)
	require.NoError(b, err)
	s.event = fmt.Appendf(nil, "event: %s\ndata: %s\n\n", api.EventRound, bytes.Trim(list, "[]\n"))
	return s
}

func commandsRun(b *testing.B, redis *storetest.Server) float64 {
	b.Helper()
	return infoSum(b, redis, "Stats", "total_commands_processed")
}

func broadcastBare(b *testing.B, program string, event []byte) viewing {
	b.Helper()
	process, err := stack.Start(program, nil)
	require.NoError(b, err)
	defer process.Kill()
	node, err := live.NodeOf(b.Context(), process)
	require.NoError(b, err)
	return entertain(b, node, node.URL+"/stream", crowdSize, func() {
		resp, err := http.Post(node.URL+"/stream", "text/event-stream", bytes.NewReader(event)) //nolint:noctx // it answers at once
		require.NoError(b, err)
		require.NoError(b, resp.Body.Close())
	})
}

// BenchmarkViewers sends rounds of five answers, 10 KiB each, to a crowd.
func BenchmarkViewers(b *testing.B) {
	bare := filepath.Join(b.TempDir(), "bare")
	out, err := exec.CommandContext(b.Context(), "go", "build", "-buildvcs=false", "-o", bare, "./bare").CombinedOutput()
	require.NoError(b, err, "%s", out)

	alone := holdShow(b, 1)
	var memory, bareMemory, commands measure.Series
	got := measure.Rounds(*rounds, func() float64 {
		s := holdShow(b, crowdSize)
		memory, commands = append(memory, s.memory), append(commands, s.commands/alone.commands)
		return s.delivery
	}, func() float64 {
		v := broadcastBare(b, bare, alone.event)
		bareMemory = append(bareMemory, v.memory)
		return v.delivery
	})
	table.Add("Resident memory for each of 10,000 viewers", memory, " KiB", measure.AtMost(40))
	table.Note("bare echo broadcaster", bareMemory, " KiB")
	table.Add("Last delivery to 10,000 viewers, over a bare echo broadcaster", got[0].Over(got[1]), "×", measure.AtMost(1.5))
	table.Note("Delibera, from the models' answers", got[0], " ms")
	table.Note("bare echo broadcaster", got[1], " ms")
	// A crowd takes seconds to gather, in which timers add a few commands.
	table.Add("Redis commands for five rounds, 10,000 viewers over 1", commands, "×", measure.AtMost(1.2))
	table.Note("with 1", measure.Series{alone.commands}, "")
}
