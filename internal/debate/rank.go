package debate

import (
	"context"
	"encoding/json"
	"slices"

	"delibera/internal/council"
	"delibera/internal/llm"
	"delibera/internal/run"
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

type rankView struct {
	Seat    council.Seat
	Answers []llm.Block
	Labels  []council.Choice
}

func (s *sitting) rank(ctx context.Context, seat council.Seat) error {
	step := seatStep(rankingStep, seat.Role)
	others := slices.DeleteFunc(s.shuffled(step, len(s.record.Rounds)), func(o Speech[Turn]) bool { return o.Role == seat.Role })
	labels, texts := blind(others)
	return consult(ctx, s, query[[]council.Choice]{
		typ: TypeRanking, step: step, role: seat.Role,
		prompt: func(room int) llm.Prompt {
			return fit(room, texts, func(texts []string) llm.Prompt {
				task := render("rank", rankView{Seat: seat, Answers: lettered(texts), Labels: labels})
				return s.spec.prompt(task, schemaOf("ranking", ballotProperties(labels)...))
			})
		},
		parse: func(object json.RawMessage) ([]council.Choice, error) {
			reply, err := decodeReply[ballotReply](object)
			if err != nil {
				return nil, err
			}
			ranking, err := reply.ranking(labels)
			for i, label := range ranking {
				ranking[i] = council.Choice(others[slices.Index(labels, label)].Role)
			}
			return ranking, err
		},
	})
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
		if ranking := t.rankings[role].Answer; len(ranking) > 0 {
			ballots = append(ballots, council.Ballot{Role: role, Ranking: ranking})
		}
	}
	if len(authors) == 2 {
		for i, author := range authors {
			ballots = append(ballots, council.Ballot{Role: council.Role(author), Ranking: []council.Choice{authors[1-i]}})
		}
	}
	return c.Count(authors, ballots)
}
