//go:build drill

package drill

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// violations describe each broken guarantee of one kind.
type violations []string

func (f *violations) addf(format string, args ...any) { *f = append(*f, fmt.Sprintf(format, args...)) }

// An audit compares three records of each debate: the viewer's, the model's and
// the log in Redis.
type audit struct {
	t      testing.TB
	fleet  *fleet
	ledger *ledger

	lost, rounds, endings, calledAgain violations
	// stored counts answers in logs, and inFlight the calls that a fault cut short.
	// Of those, thawed reached the model only after a freeze.
	stored, inFlight, thawed int
}

func (a *audit) check(v visit, log []run.Entry, status run.Status) {
	a.checkAnswers(v, log)
	want := a.fleet.ending(v.id)
	end := slices.IndexFunc(log, func(e run.Entry) bool {
		ending, _ := e.Type.Ends()
		return ending == want
	})
	switch {
	case v.id == "":
		a.lost.addf("%s was never accepted: %v", v.question, v.err)
	case len(log) == 0:
		a.lost.addf("%s (%s) was accepted and has no log", v.question, v.id)
	case end < 0:
		last := log[len(log)-1]
		a.lost.addf("%s (%s) is not %s; its log ends with %s %s", v.question, v.id, want, last.Step, last.Data)
	default:
		if status != want {
			a.endings.addf("%s was %s, and is now %s", v.question, want, status)
		}
		due, event := rounds, api.EventCompleted
		if want == run.Cancelled {
			due, event = len(closedRounds(log[:end])), api.EventCancelled
		}
		a.checkLog(v, log, end, due)
		a.checkStream(v, log[:end+1], event, due)
	}
}

func (a *audit) checkLog(v visit, log []run.Entry, end, due int) {
	a.checkOrder("the log of "+v.question, closedRounds(log[:end]), due)
	first := slices.IndexFunc(log, func(e run.Entry) bool {
		_, ends := e.Type.Ends()
		return ends
	})
	if after := log[first+1:]; len(after) > 0 {
		a.endings.addf("the log of %s has %d entries after its ending, from %s on", v.question, len(after), after[0].Step)
	}
}

func closedRounds(log []run.Entry) (closed []int) {
	for _, e := range log {
		if e.Type == debate.TypeRound {
			closed = append(closed, e.Round)
		}
	}
	return closed
}

func (a *audit) checkStream(v visit, log []run.Entry, ending api.EventName, due int) {
	transcript, err := debate.Read(log)
	require.NoError(a.t, err)
	var seen []int
	var endings []api.EventName
	for _, event := range v.events {
		switch {
		case event.Name.Terminal():
			endings = append(endings, event.Name)
		case event.Name == api.EventRound:
			var round debate.Round
			require.NoError(a.t, json.Unmarshal(event.Data, &round))
			seen = append(seen, round.RoundNumber)
			if !slices.ContainsFunc(transcript.Rounds, func(stored debate.Round) bool { return sameWords(stored, round) }) {
				a.rounds.addf("the viewer of %s saw a round %d that is not in the log", v.question, round.RoundNumber)
			}
		}
	}
	a.checkOrder("the stream of "+v.question, seen, due)
	if v.err != nil || len(endings) != 1 || v.events[len(v.events)-1].Name != ending {
		a.endings.addf("the stream of %s has the endings %v (error: %v)", v.question, endings, v.err)
	}
}

func sameWords(a, b debate.Round) bool {
	return slices.EqualFunc(a.Messages, b.Messages, func(a, b debate.Message) bool { return a.Content == b.Content })
}

func (a *audit) checkOrder(where string, got []int, due int) {
	if !slices.IsSorted(got) {
		a.rounds.addf("%s has its rounds in the order %v", where, got)
	}
	times := map[int]int{}
	for _, round := range got {
		times[round]++
	}
	for round := 1; round <= due; round++ {
		if times[round] != 1 {
			a.rounds.addf("%s has round %d %d times", where, round, times[round])
		}
	}
}

// checkAnswers takes the time of a stored answer from its entry, which is made just before the write. So
// it also catches a stale worker whose write lands after its successor has asked again.
func (a *audit) checkAnswers(v visit, log []run.Entry) {
	seen := map[step]bool{}
	var opened time.Time // when the round before was closed; zero in the first
	for _, e := range log {
		if e.Type == debate.TypeRound {
			opened = e.At
		}
		if e.Type != debate.TypeTurn && e.Type != debate.TypeRuling {
			continue
		}
		speech, err := run.Decode[struct {
			Role   council.Role
			Answer struct{ Argument, Rationale string }
		}](e)
		require.NoError(a.t, err)
		s := step{question: v.question, round: e.Round, role: speech.Role}
		if seen[s] {
			a.calledAgain.addf("%s is stored twice", s)
			continue
		}
		seen[s] = true
		a.stored++

		calls := a.ledger.callsFor(s)
		kept := slices.IndexFunc(calls, func(c call) bool { return c.answer == speech.Answer.Argument+speech.Answer.Rationale })
		if kept < 0 {
			a.rounds.addf("%s has no answer that the model gave it: %s", s, e.Data)
			continue
		}
		a.checkRepeats(s, calls, kept, span{opened, e.At})
	}
}

// checkRepeats judges a step's other calls. The step was open from the end of
// the round before until its answer was stored.
func (a *audit) checkRepeats(s step, calls []call, kept int, open span) {
	excused := map[string]bool{}
	for i, c := range calls {
		require.NotNil(a.t, a.fleet.worker(c.worker), "%s: call %d has no worker's key", s, i+1)
		switch {
		case i == kept:
		case !c.started.After(open.to):
			a.inFlight++
		case c.worker != calls[kept].worker && !excused[c.worker] && a.caughtByFreeze(c, open):
			excused[c.worker] = true
			a.inFlight++
			a.thawed++
		default:
			a.calledAgain.addf("%s: call %d, from %s, started %v after the stored answer to call %d", s, i+1, c.worker, c.started.Sub(open.to), kept+1)
		}
	}
}

// caughtByFreeze reports whether the call's worker was frozen while the step was
// open, and sent the call on waking. It may have been putting the request
// together, past its last look at the clock, and nothing can stop that.
func (a *audit) caughtByFreeze(c call, open span) bool {
	const waking = 2 * time.Second
	return slices.ContainsFunc(a.fleet.worker(c.worker).freezes, func(frozen span) bool {
		return open.contains(frozen.from) && span{frozen.from, frozen.to.Add(waking)}.contains(c.started)
	})
}

func TestDrillExcusesOnlyACallCaughtByAFreeze(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	f := &fleet{workers: []*node{{name: "frozen", freezes: []span{{at(10), at(17)}}}, {name: "successor"}, {name: "other"}}}
	waking := call{worker: "frozen", started: at(17)}
	for name, c := range map[string]struct {
		open        span
		late        []call
		calledAgain int
	}{
		"sent on waking":               {span{at(9), at(16)}, []call{waking}, 0},
		"sent twice":                   {span{at(9), at(16)}, []call{waking, waking}, 1},
		"sent long after waking":       {span{at(9), at(16)}, []call{{worker: "frozen", started: at(20)}}, 1},
		"sent by another worker":       {span{at(9), at(16)}, []call{{worker: "other", started: at(17)}}, 1},
		"not yet due at the freeze":    {span{at(15), at(16)}, []call{waking}, 1},
		"already stored at the freeze": {span{at(8), at(9)}, []call{waking}, 1},
	} {
		a := audit{t: t, fleet: f}
		a.checkRepeats(step{}, append([]call{{worker: "successor"}}, c.late...), 0, c.open)
		require.Len(t, a.calledAgain, c.calledAgain, name)
	}
}
