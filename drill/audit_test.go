//go:build drill

package drill

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"delibera/internal/api"
	"delibera/internal/council"
	"delibera/internal/debate"
	"delibera/internal/run"
)

// findings describe each broken promise that they count.
type findings []string

func (f *findings) addf(format string, args ...any) { *f = append(*f, fmt.Sprintf(format, args...)) }

// An audit compares three records of each debate: the viewer's, the model's and
// the log in Redis.
type audit struct {
	t      testing.TB
	ledger *ledger

	lost, rounds, endings, calledAgain findings
	// stored counts answers in logs, and inFlight the calls that a fault cut short.
	stored, inFlight int
}

func (a *audit) check(v visit, log []run.Entry) {
	a.checkAnswers(v, log)
	switch {
	case v.id == "":
		a.lost.addf("%s was never accepted: %v", v.question, v.err)
	case len(log) == 0:
		a.lost.addf("%s (%s) was accepted and has no log", v.question, v.id)
	case !slices.ContainsFunc(log, func(e run.Entry) bool { return e.Type == run.TypeCompleted }):
		last := log[len(log)-1]
		a.lost.addf("%s (%s) did not complete; its log ends with %s %s", v.question, v.id, last.Step, last.Data)
	default:
		a.checkLog(v, log)
		a.checkStream(v, log)
	}
}

func (a *audit) checkLog(v visit, log []run.Entry) {
	var closed []int
	endings := 0
	for _, e := range log {
		if e.Type == debate.TypeRound {
			closed = append(closed, e.Round)
		}
		if _, ends := e.Type.Ends(); ends {
			endings++
		}
	}
	a.checkOrder("the log of "+v.question, closed)
	if last := log[len(log)-1]; endings != 1 || last.Type != run.TypeCompleted {
		a.endings.addf("the log of %s has %d endings, and its last step is %s", v.question, endings, last.Step)
	}
}

func (a *audit) checkStream(v visit, log []run.Entry) {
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
	a.checkOrder("the stream of "+v.question, seen)
	if v.err != nil || len(endings) != 1 || v.events[len(v.events)-1].Name != api.EventCompleted {
		a.endings.addf("the stream of %s has the endings %v (error: %v)", v.question, endings, v.err)
	}
}

func sameWords(a, b debate.Round) bool {
	return slices.EqualFunc(a.Messages, b.Messages, func(a, b debate.Message) bool { return a.Content == b.Content })
}

func (a *audit) checkOrder(where string, got []int) {
	if !slices.IsSorted(got) {
		a.rounds.addf("%s has its rounds in the order %v", where, got)
	}
	times := map[int]int{}
	for _, round := range got {
		times[round]++
	}
	for round := 1; round <= rounds; round++ {
		if times[round] != 1 {
			a.rounds.addf("%s has round %d %d times", where, round, times[round])
		}
	}
}

// checkAnswers dates a stored answer by its entry, which is made just before the
// write. So it also catches a stale worker whose write lands after its successor
// has asked again.
func (a *audit) checkAnswers(v visit, log []run.Entry) {
	seen := map[step]bool{}
	for _, e := range log {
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
			a.rounds.addf("%s holds no answer that the model gave it: %s", s, e.Data)
			continue
		}
		for i, c := range calls {
			switch {
			case i == kept:
			case c.started.After(e.At):
				a.calledAgain.addf("%s: call %d started %v after the stored answer to call %d", s, i+1, c.started.Sub(e.At), kept+1)
			default:
				a.inFlight++
			}
		}
	}
}
