package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"delibera/internal/engine/debate"
	"delibera/internal/server/api"
	"delibera/internal/text/plain"
)

func checkWait(seconds *int) error {
	if seconds != nil && (*seconds < 0 || *seconds > math.MaxInt32) {
		return api.Invalid{"waitSeconds": {fmt.Sprintf("a wait is from 0 to %d seconds", math.MaxInt32)}}
	}
	return nil
}

// await waits for a debate and reports its progress. If seconds is set, it waits no longer than that.
func (s *server) await(ctx context.Context, c *call, d *api.Debate, seconds *int) *api.Debate {
	if d.Status.Finished() || seconds != nil && *seconds == 0 {
		return d
	}
	if seconds != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(*seconds)*time.Second)
		defer cancel()
	}
	c.report(fmt.Sprintf("Debate %s is %s", d.DebateID, d.Status))
	return s.service.Watch(ctx, d, func(event api.Event) {
		if message := progressOf(event); message != "" {
			c.report(message)
		}
	})
}

// progressOf is one line about a turn or a round, and nothing for other events.
func progressOf(event api.Event) string {
	const maxChars = 200
	var (
		turn  api.Turn
		round debate.Round
	)
	switch {
	case event.Name == api.EventTurn && json.Unmarshal(event.Data, &turn) == nil:
		did := "has spoken"
		if turn.Error != "" {
			did = "abstained"
		} else if turn.Vote != "" {
			did = "votes " + string(turn.Vote)
		}
		return plain.Line(fmt.Sprintf("Round %d: %s %s", turn.RoundNumber, turn.Role, did), maxChars)
	case event.Name == api.EventRound && json.Unmarshal(event.Data, &round) == nil:
		return fmt.Sprintf("Round %d of %d is over", round.RoundNumber, round.TotalRounds)
	default:
		return ""
	}
}
