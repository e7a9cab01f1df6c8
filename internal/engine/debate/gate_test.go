package debate_test

import (
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/queue/run"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

// runSteered runs the debate, and passes its gate with a note if it parks.
func (f *fixture) runSteered(note string) (debate.Result, error) {
	result, err := f.run()
	if !errors.Is(err, run.ErrParked) {
		return result, err
	}
	e, err := run.Decision{Answer: run.Steer, Note: note}.Entry(f.log.Of(run.TypeGate)[0].Step)
	require.NoError(f.t, err)
	require.NoError(f.t, f.log.Append(f.t.Context(), len(f.log.All()), e))
	return f.run()
}

func (f *fixture) runApproved() (debate.Result, error) { return f.runSteered("Go on.") }

// fickle raises, backs and attacks findings by a hash of the request, and now
// and then finds a prompt too long.
func fickle(ask debatetest.Ask) llmtest.Response {
	h := fnv.New32a()
	_, _ = h.Write(ask.Body)
	n := int(h.Sum32() >> 8)
	switch {
	case ask.Role == "Ada" && n%5 == 0:
		return tooLong()
	case n%7 == 0 && !ask.Repair:
		return llmtest.Response{Text: "Not JSON."}
	}
	reply := ask.Reply()
	reply.Summary, reply.Rationale = fmt.Sprint("Summary ", n), fmt.Sprint("Rationale ", n)
	reply.Supports, reply.Challenges = []string{fmt.Sprint("F", n%4)}, against(fmt.Sprint("F", n%3))
	reply.Findings = found(council.Severities()[n%4], fmt.Sprint("Problem ", n), fmt.Sprintf("value%dx1 ", n%5))
	if n%2 == 0 && !ask.Requote {
		reply.Findings = append(reply.Findings, found(council.Major, "Invented.", "os.RemoveAll(root)")...)
	}
	if strings.Contains(ask.Text(), defect) {
		reply.Findings = append(reply.Findings, found(council.Blocker, "Anyone gets in.", defect)...)
	}
	return reply.Response()
}

func TestResumingAfterAnyEntryHoldsForPartsFindingsGatesAndOutputs(t *testing.T) {
	t.Parallel()
	for seed := range 3 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			from := func(entries []run.Entry) *fixture {
				f := newFixture(t, 3, fickle).read(14, 5000)
				f.log.Entries = slices.Clone(entries)
				f.spec.Seed, f.spec.Rounds, f.spec.Approval = int64(seed), 2, debate.ApprovalAlways
				f.spec.OutputSchema = []byte(`{"required":["rationale"]}`)
				return f
			}
			whole := from(nil)
			want, err := whole.runApproved()
			require.NoError(t, err)
			log := whole.log.All()
			require.NotEmpty(t, whole.log.Of(debate.TypeReading))
			require.NotEmpty(t, whole.log.Of(debate.TypeRequote))
			require.Len(t, whole.log.Of(debate.TypeOutput), 1)

			for stored := 1; stored <= len(log); stored++ {
				f := from(log[:stored])

				got, err := f.runApproved()

				require.NoError(t, err)
				require.Equal(t, want, got, "after %s", log[stored-1].Step)
				require.Len(t, f.log.All(), len(log))
				require.Len(t, requests(f), len(requests(whole))-paid(t, log[:stored]), "after %s", log[stored-1].Step)
				require.Subset(t, requests(whole), requests(f))
			}
		})
	}
}
