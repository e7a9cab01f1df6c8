package bench

import (
	"bytes"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"delibera/bench/live"
	"delibera/bench/measure"
	"delibera/internal/server/api"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

const crowdSize, broadcasts = 10_000, 5

// A crowdCost is what it cost a new process to serve a crowd.
type crowdCost struct {
	delivery float64 // median milliseconds until the last viewer has an event
	memory   float64 // resident KiB for each viewer, after the events
}

// serveCrowd connects a crowd, and calls send to cause each event. It disconnects
// them afterwards, as two crowds at once would need more files than many systems allow.
func serveCrowd(b *testing.B, node live.Node, url string, viewers int, send func()) crowdCost {
	b.Helper()
	idle := usage(b, node)
	crowd, err := live.Connect(b.Context(), url, viewers)
	require.NoError(b, err)
	defer crowd.Close()
	var took measure.Series
	for range broadcasts {
		began := time.Now()
		send()
		require.NoError(b, crowd.Await())
		took = append(took, time.Since(began).Seconds()*1e3)
	}
	return crowdCost{delivery: took.Median(), memory: (usage(b, node).Resident - idle.Resident) / float64(viewers) / 1024}
}

// A debateCost is the cost of serving a crowd one debate, timed from the models' answers.
type debateCost struct {
	crowdCost
	// commands are all that Redis ran from before the first viewer came.
	commands float64
	// event is one of those that the viewers got.
	event []byte
}

func watchDebate(b *testing.B, viewers int) (s debateCost) {
	b.Helper()
	release := make(chan struct{})
	site := startSite(b, llmtest.LeanScript{AnswerBytes: answerBytes, Pieces: 1, WaitFor: release}, 1, 1)
	defer site.Close()
	id, err := site.Create(b.Context(), live.Review("Should this be merged?", inputBytes, broadcasts+1, api.Options{}))
	require.NoError(b, err)

	before := commandsRun(b, site.Redis)
	s.crowdCost = serveCrowd(b, site.API, site.StreamURL(id), viewers, func() {
		for range debateSeats {
			release <- struct{}{}
		}
	})
	s.commands = commandsRun(b, site.Redis) - before

	list, err := site.Call(b.Context(), http.MethodGet, "/debates/"+string(id)+"/rounds?pageSize=1", "")
	require.NoError(b, err)
	s.event = fmt.Appendf(nil, "event: %s\ndata: %s\n\n", api.EventRound, bytes.Trim(list, "[]\n"))
	return s
}

func commandsRun(b *testing.B, redis *storetest.Server) float64 {
	b.Helper()
	return infoSum(b, redis, "Stats", "total_commands_processed")
}

func broadcastBare(b *testing.B, program string, event []byte) crowdCost {
	b.Helper()
	process := testenv.Run(b, program, nil)
	defer process.Kill()
	node := live.NodeOf(process)
	url := strings.TrimSuffix(node.MetricsURL, "metrics") + "stream"
	return serveCrowd(b, node, url, crowdSize, func() {
		resp, err := http.Post(url, "text/event-stream", bytes.NewReader(event)) //nolint:noctx // it answers at once
		require.NoError(b, err)
		require.NoError(b, resp.Body.Close())
	})
}

// BenchmarkViewers sends rounds of five answers, 10 KiB each, to a crowd.
func BenchmarkViewers(b *testing.B) {
	bare := filepath.Join(b.TempDir(), "bare")
	testenv.Output(b, testenv.Command(b, "go", "build", "-buildvcs=false", "-o", bare, "./bare"))

	alone := watchDebate(b, 1)
	var memory, bareMemory, commands measure.Series
	got := measure.Rounds(*rounds, func() float64 {
		s := watchDebate(b, crowdSize)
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
