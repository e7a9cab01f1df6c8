package debate

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"delibera/internal/engine/council"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
)

const rankingStep run.Step = "ranking"

// rankAnswers has each member rank the others' answers to an open question.
func (r *runner) rankAnswers(ctx context.Context) error {
	if !r.spec.open() || len(r.transcript.lastAnswers(r.spec.Council)) < 3 {
		// With two answers each author has only the other's to choose.
		return nil
	}
	tasks := map[council.Role]task{}
	for _, seat := range r.spec.Council.Seats {
		tasks[seat.Role] = rankTask(seat, r.answersToRank(seat.Role))
	}
	rooms := r.planVerdict(TypeRanking, tasks)
	if err := r.everySeat(func(seat council.Seat) error { return r.rank(ctx, seat.Role, tasks[seat.Role], rooms[seat.Role]) }); err != nil {
		return err
	}
	return checkQuorum(r.spec.Council, "the ranking", r.transcript.rankings)
}

// A preference is a seat's ballot on the answers to an open question, by author.
type preference struct {
	Reason  string           `json:"reason,omitempty"`
	Ranking []council.Choice `json:"ranking"`
}

type rankView struct {
	exhibits
	Seat    council.Seat
	Answers []llm.Block
	Labels  []council.Choice
}

func rankTask(seat council.Seat, others []Response[Turn]) task {
	labels, texts := anonymise(others)
	return task{
		schema: schemaOf("ranking", ballotProperties(labels)...), answers: texts,
		write: func(answers []string, shown exhibits) string {
			return render("rank", rankView{exhibits: shown, Seat: seat, Answers: lettered(answers), Labels: labels})
		},
	}
}

// answersToRank are the final answers of the other seats.
func (r *runner) answersToRank(role council.Role) []Response[Turn] {
	all := r.shuffled(seatStep(rankingStep, role), len(r.transcript.Rounds))
	return slices.DeleteFunc(all, func(o Response[Turn]) bool { return o.Role == role })
}

func (r *runner) rank(ctx context.Context, role council.Role, t task, room int) error {
	others := r.answersToRank(role)
	labels, _ := anonymise(others)
	_, err := ask(ctx, r, query[preference]{
		typ: TypeRanking, step: seatStep(rankingStep, role), role: role, room: room,
		prompt: r.promptFor(t),
		parse: func(object json.RawMessage) (preference, error) {
			reply, err := decodeReply[ballotReply](object)
			if err != nil {
				return preference{}, err
			}
			ranking, err := reply.ranking(labels)
			for i, label := range ranking {
				ranking[i] = council.Choice(others[slices.Index(labels, label)].Role)
			}
			return preference{Reason: strings.TrimSpace(reply.Reason), Ranking: ranking}, err
		},
	})
	return err
}

// anonymise gives the responses as letters and texts, without their authors.
func anonymise(responses []Response[Turn]) (labels []council.Choice, texts []string) {
	for i, response := range responses {
		labels, texts = append(labels, letter(i)), append(texts, response.Answer.position())
	}
	return labels, texts
}

// countRankings tallies an open question's ballots, and returns the leading authors.
func countRankings(c council.Council, t *Transcript) (council.Voting, []council.Choice) {
	var authors []council.Choice
	for _, response := range t.lastAnswers(c) {
		authors = append(authors, council.Choice(response.Role))
	}
	var ballots []council.Ballot
	for _, role := range c.Roles() {
		if ranking := t.rankings[role].Answer.Ranking; len(ranking) > 0 {
			ballots = append(ballots, council.Ballot{Role: role, Ranking: ranking})
		}
	}
	return c.Count(authors, ballots)
}
