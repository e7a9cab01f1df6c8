package debate_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

// favourites say whose answer each role puts first.
type favourites map[council.Role]string

func (f favourites) respond(ask debatetest.Ask) llmtest.Response {
	if ask.Round > 0 {
		return agree(ask)
	}
	return vote(ask, letterOf(ask, f[ask.Role]))
}

func letterOf(ask debatetest.Ask, author string) string {
	for _, block := range shown(ask) {
		if strings.Contains(block.Text, "Argument of "+author) {
			return block.Label
		}
	}
	return ""
}

func openQuestion(t *testing.T, seats int, respond script) *fixture {
	f := newFixture(t, seats, respond)
	f.spec.Council.Outcomes = nil
	return f
}

func TestMembersRankOnlyTheOthersAndTheChairmanWritesFromTheWinner(t *testing.T) {
	t.Parallel()
	f := openQuestion(t, 3, favourites{"Ada": "Cyd", "Bob": "Cyd", "Cyd": "Ada", council.Chairman: "Bob"}.respond)

	result := f.complete()

	assert.EqualValues(t, "Cyd", result.Voting.Winner, "the chairman has no say without a tie")
	assert.Equal(t, "The council's answer.", result.Verdict.Recommendation)
	assert.Empty(t, result.Verdict.Disposition)
	chair := f.asks(council.Chairman)[0]
	assert.Contains(t, chair.Text(), "chose answer "+letterOf(chair, "Cyd"))
	for _, role := range f.spec.Council.Roles() {
		ranking := f.asks(role)[1]
		assert.Len(t, ranking.Choices, 2)
		assert.NotContains(t, ranking.Text(), "Argument of "+string(role))
	}
}

func TestTheChairmanBreaksATieAmongTheLeadersOnly(t *testing.T) {
	t.Parallel()
	for _, pick := range []string{"Ada", "Bob"} {
		f := openQuestion(t, 4, favourites{"Ada": "Bob", "Bob": "Ada", "Cyd": "Ada", "Dee": "Bob", council.Chairman: pick}.respond)

		assert.EqualValues(t, pick, f.complete().Voting.Winner)

		chair := f.asks(council.Chairman)[0]
		assert.ElementsMatch(t, []string{letterOf(chair, "Ada"), letterOf(chair, "Bob")}, chair.Choices)
	}
}

func TestWithNoChairmanTheSeedBreaksATie(t *testing.T) {
	t.Parallel()
	draw := func(seed int64) debate.Result {
		f := openQuestion(t, 3, favourites{"Ada": "Bob", "Bob": "Cyd", "Cyd": "Ada"}.respond)
		f.spec.Council.Chair, f.spec.Seed = nil, seed
		return f.complete()
	}
	winners := map[council.Choice]bool{}
	for seed := range int64(6) {
		result := draw(seed)

		assert.Equal(t, result, draw(seed))
		assert.Equal(t, "Argument of "+string(result.Voting.Winner)+" in round 1.", result.Verdict.Recommendation)
		assert.Contains(t, result.Verdict.Rationale, "tie")
		winners[result.Voting.Winner] = true
	}
	assert.Greater(t, len(winners), 1)
}

func TestALoneMembersAnswerStands(t *testing.T) {
	t.Parallel()
	f := openQuestion(t, 1, agree)
	f.spec.Rounds, f.spec.Council.Chair = 2, nil

	assert.Equal(t, "Argument of Ada in round 2.", f.complete().Verdict.Recommendation)
	assert.Len(t, f.server.Calls(), 2)
}

func TestTwoAnswersGoToTheChairmanUnranked(t *testing.T) {
	t.Parallel()
	for _, pick := range []string{"Ada", "Bob"} {
		f := openQuestion(t, 2, favourites{council.Chairman: pick}.respond)

		assert.EqualValues(t, pick, f.complete().Voting.Winner)
		assert.Empty(t, f.log.Of(debate.TypeRanking))
	}
}

func TestTheRankingNeedsAQuorumToo(t *testing.T) {
	t.Parallel()
	adaCannotRank := func(ask debatetest.Ask) llmtest.Response {
		if ask.Role == "Ada" && ask.Round == 0 {
			return vote(ask, "C") // she is shown only A and B
		}
		return agree(ask)
	}
	assert.Contains(t, openQuestion(t, 3, adaCannotRank).complete().Verdict.Text(), "Ada missed the ranking")

	_, err := openQuestion(t, 3, func(ask debatetest.Ask) llmtest.Response {
		if ask.Role == "Bob" && ask.Round == 0 {
			return refusal(http.StatusPaymentRequired, "no credit")
		}
		return adaCannotRank(ask)
	}).run()
	require.ErrorContains(t, err, "no quorum in the ranking")
}

func TestWeightDoesNotHandAnOpenQuestionToTheLighterOfTwoSeats(t *testing.T) {
	t.Parallel()
	f := openQuestion(t, 2, favourites{council.Chairman: "Ada"}.respond)
	f.spec.Council.Voting, f.spec.Council.Seats[0].Weight = council.Weighted, 3

	result := f.complete()

	assert.EqualValues(t, "Ada", result.Voting.Winner)
	assert.Zero(t, result.Voting.TotalVotes, "nobody was asked to rank")
}
