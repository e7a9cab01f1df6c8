package debate_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/queue/run"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

// A randomCouncil plays members who find, misquote, conform, fall silent, challenge,
// write sloppily and fail at random. It keeps its own books of what they said, by each problem's
// words, so that the engine's ids and statuses are checked and not trusted.
type randomCouncil struct {
	seed int64

	mu sync.Mutex
	// backers and objectors are the seats whose last word on a problem was for it, or against it with a reason.
	backers, objectors map[string]map[council.Role]bool
	// sawDefect are the seats that answered about the last line of the input.
	sawDefect map[council.Role]bool
}

// blockers are all about one line, so that only their words tell them apart.
func blockers() []string {
	return []string{"Anyone gets in.", "A short token panics.", "The token is logged."}
}

var listed = regexp.MustCompile(`(?m)^(F\d+) \(\w+, Blocker, [^)]*\): (.*)$`)

func (p *randomCouncil) respond(ask debatetest.Ask) llmtest.Response {
	dice := run.Random(p.seed, run.Step(fmt.Sprint(ask.Role, ask.Messages[0].Text)))
	reply := ask.Reply()
	switch {
	case ask.Role == council.Chairman:
		return reply.Response()
	case dice.IntN(14) == 0, ask.Reading && strings.Contains(ask.Text(), defect) && dice.IntN(3) == 0:
		return refusal(http.StatusPaymentRequired, "no credit")
	case ask.Requote:
		return reply.Response() // it has no better quote
	case !ask.Repair && answersInProse(ask):
		return llmtest.Response{Text: "I would merge it."}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if ask.Round > 1 {
		p.takeSides(ask, dice, &reply)
	}
	if strings.Contains(ask.Text(), "+"+defect) && (ask.Reading || !strings.Contains(ask.Text(), "not shown here")) {
		p.sawDefect[ask.Role] = true
		if dice.IntN(5) == 0 {
			problem, quote := blockers()[dice.IntN(3)], []string{defect, defect, misquote, ""}[dice.IntN(4)]
			reply.Findings = found(council.Blocker, problem, quote)
			p.note(problem, ask.Role, true)
		}
	}
	if !ask.Reading && dice.IntN(7) == 0 {
		reply.Vote = "Reject"
	}
	return writeSloppily(ask, dice, reply)
}

// writeSloppily now and then gives the findings under other names, or in a reply that is
// refused and whose repair has nothing in it.
func writeSloppily(ask debatetest.Ask, dice *rand.Rand, reply debatetest.Reply) llmtest.Response {
	switch slip := dice.IntN(8); {
	case slip == 0:
		return llmtest.Response{Text: strings.NewReplacer(`"findings"`, `"issues"`, `"description"`, `"title"`).Replace(reply.Response().Text)}
	case slip == 1 && !ask.Repair:
		reply.Argument, reply.Summary = "", ""
	case slip == 1 && !answersInProse(ask):
		reply = ask.Reply()
	}
	return reply.Response()
}

func answersInProse(ask debatetest.Ask) bool { return ask.Seed != nil && *ask.Seed%9 == 0 }

// takeSides says the same of every listed finding that has the same words.
func (p *randomCouncil) takeSides(ask debatetest.Ask, dice *rand.Rand, reply *debatetest.Reply) {
	acts := map[string]int{}
	for _, problem := range blockers() {
		acts[problem] = dice.IntN(10)
	}
	for _, match := range listed.FindAllStringSubmatch(ask.Text(), -1) {
		switch id, problem := match[1], match[2]; acts[problem] {
		case 0:
			reply.Supports = append(reply.Supports, id)
			p.note(problem, ask.Role, true)
		case 1:
			reply.Challenges = append(reply.Challenges, debatetest.Challenge{ID: id})
		case 2, 3: // silence
		default:
			reply.Challenges = append(reply.Challenges, against(id)...)
			p.note(problem, ask.Role, false)
		}
	}
}

func (p *randomCouncil) note(problem string, role council.Role, backs bool) {
	if p.backers[problem] == nil {
		p.backers[problem], p.objectors[problem] = map[council.Role]bool{}, map[council.Role]bool{}
	}
	if p.backers[problem][role] = backs; !backs {
		p.objectors[problem][role] = true
		delete(p.backers[problem], role)
	}
}

func TestNoApprovalStandsOverAnOpenBlockerOrUnreadInput(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	met := map[string]bool{}
	t.Cleanup(func() {
		for _, kind := range []string{"approved", "Open", "Withdrawn", "Refuted", "short of a quorum"} {
			require.True(t, met[kind], "no seed came to: %s", kind)
		}
	})
	for seed := range int64(200) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			p := &randomCouncil{
				seed: seed, backers: map[string]map[council.Role]bool{}, objectors: map[string]map[council.Role]bool{},
				sawDefect: map[council.Role]bool{},
			}
			f := newFixture(t, 3+2*int(seed%2), p.respond).read(1, 16_000)
			if seed%3 == 0 {
				f.read(12, 5000)
			}
			f.spec.Seed, f.spec.Rounds, f.spec.EarlyStop = seed, 1+int(seed%5), seed%7 > 0

			result, err := f.run()
			if err != nil {
				require.ErrorContains(t, err, "no quorum")
				return
			}

			verdict, quorum := result.Verdict, f.spec.Council.Quorum()
			approved := verdict.Disposition == council.Approving
			mu.Lock()
			defer mu.Unlock()
			met["approved"], met["short of a quorum"] = met["approved"] || approved, met["short of a quorum"] || len(p.sawDefect) < quorum
			for _, finding := range verdict.Findings {
				met[string(finding.Status)] = true
				require.False(t, approved && finding.Status == council.Open, "%+v", finding)
			}
			if !approved {
				return
			}
			require.GreaterOrEqual(t, len(p.sawDefect), quorum)
			for problem, backers := range p.backers {
				refutable := len(p.objectors[problem]) >= quorum && slices.ContainsFunc(verdict.Findings, func(f council.Finding) bool {
					return f.Description == problem && !f.Verified
				})
				require.True(t, len(backers) == 0 || refutable, "%q is backed by %v", problem, backers)
			}
		})
	}
}

func TestACouncilThatRaisesNothingAlwaysApproves(t *testing.T) {
	t.Parallel()
	for seed := range int64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			dice := run.Random(seed, "council")
			f := newFixture(t, 1+dice.IntN(5), func(ask debatetest.Ask) llmtest.Response {
				if !ask.Repair && *ask.Seed%4 == 0 {
					return llmtest.Response{Text: "It looks fine."}
				}
				reply := ask.Reply()
				reply.Supports, reply.Challenges = []string{"F1"}, against("F2")
				return reply.Response()
			}).read(dice.IntN(14), 5000)
			f.spec.Seed, f.spec.Rounds, f.spec.EarlyStop = seed, 1+dice.IntN(3), dice.IntN(2) == 0
			f.spec.Council.Voting = []council.Method{council.Majority, council.Borda, council.Weighted}[dice.IntN(3)]
			for i := range f.spec.Council.Seats {
				f.spec.Council.Seats[i].Weight = float64(1+dice.IntN(30)) / 10
			}

			verdict := f.complete().Verdict

			require.Equal(t, "Merge", verdict.Recommendation, verdict.HeldBecause)
			require.False(t, verdict.Degraded)
		})
	}
}
