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
func (s *sitting) rankAnswers(ctx context.Context) error {
	if !s.spec.open() || len(s.record.finalists(s.spec.Council)) < 3 {
		// With two answers each author has only the other's to choose.
		return nil
	}
	if err := s.everySeat(func(seat council.Seat) error { return s.rank(ctx, seat) }); err != nil {
		return err
	}
	return checkQuorum(s.spec.Council, "the ranking", s.record.rankings)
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

func rankTask(seat council.Seat, others []Speech[Turn]) task {
	labels, texts := blind(others)
	return task{
		schema: schemaOf("ranking", ballotProperties(labels)...), answers: texts,
		write: func(answers []string, shown exhibits) string {
			return render("rank", rankView{exhibits: shown, Seat: seat, Answers: lettered(answers), Labels: labels})
		},
	}
}

func (s *sitting) rank(ctx context.Context, seat council.Seat) error {
	step := seatStep(rankingStep, seat.Role)
	others := slices.DeleteFunc(s.shuffled(step, len(s.record.Rounds)), func(o Speech[Turn]) bool { return o.Role == seat.Role })
	labels, _ := blind(others)
	_, err := consult(ctx, s, query[preference]{
		typ: TypeRanking, step: step, role: seat.Role,
		prompt: s.composer(rankTask(seat, others)),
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

// blind gives the speeches as letters and texts, without their authors.
func blind(speeches []Speech[Turn]) (labels []council.Choice, texts []string) {
	for i, speech := range speeches {
		labels, texts = append(labels, letter(i)), append(texts, speech.Answer.position())
	}
	return labels, texts
}

// countRankings tallies an open question's ballots, and returns the leading authors.
func countRankings(c council.Council, t *Transcript) (council.Voting, []council.Choice) {
	var authors []council.Choice
	for _, speech := range t.finalists(c) {
		authors = append(authors, council.Choice(speech.Role))
	}
	var ballots []council.Ballot
	for _, role := range c.Roles() {
		if ranking := t.rankings[role].Answer.Ranking; len(ranking) > 0 {
			ballots = append(ballots, council.Ballot{Role: role, Ranking: ranking})
		}
	}
	return c.Count(authors, ballots)
}
