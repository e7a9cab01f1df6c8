package blackbox_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/engine/debate"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

func TestViewersBeforeDuringAndAfterSeeTheSameEvents(t *testing.T) {
	t.Parallel()
	pause := apptest.PauseRound(2)
	cluster := apptest.New(t, pause.Respond)
	one, other := cluster.API(), cluster.API()
	id := one.Create(question).DebateID

	before := other.Stream(id)
	assert.Equal(t, "text/event-stream", before.Header.Get("Content-Type"))
	assert.Equal(t, "no", before.Header.Get("X-Accel-Buffering"))
	cluster.Worker()
	first := before.Next()
	assert.Equal(t, run.Running, one.Debate(id).Status, "the round arrived live")
	during, resumed := one.Stream(id), one.With("Last-Event-ID", string(first.ID)).Stream(id)
	pause.Resume()

	events := append([]api.Event{first}, before.Rest()...)
	require.Equal(t, twoRoundsAndAVerdict(), apptest.Names(events))
	for i, event := range events[:2] {
		round := apptest.Data[debate.Round](t, event)
		assert.Equal(t, i+1, round.RoundNumber)
		assert.Len(t, round.Messages, seats)
	}
	assert.Equal(t, events, during.Rest())
	assert.Equal(t, events[1:], resumed.Rest())
	assert.Equal(t, events, cluster.API().Stream(id).Rest())
}

func TestLastEventIDResumesFromEveryPositionOnAnyNode(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, debatetest.Agree)
	other := cluster.API()
	id := node.Create(question).DebateID
	path := apptest.Path(id) + "/stream?detail=turns"
	events := node.StreamAt(path).Rest()
	require.Len(t, events, 2*(seats+1)+1)

	for i, event := range events[:len(events)-1] {
		client := other.With("Last-Event-ID", string(event.ID))
		assert.Equal(t, events[i+1:], client.StreamAt(path).Rest())
		withoutTurns := slices.DeleteFunc(slices.Clone(events[i+1:]), func(e api.Event) bool { return e.Name == api.EventTurn })
		assert.Equal(t, withoutTurns, client.Stream(id).Rest())
	}
	assert.Equal(t, http.StatusNoContent, other.With("Last-Event-ID", string(events[len(events)-1].ID)).Get(path).Status)
	for _, unknown := range []string{"nonsense", "-1", "2-other", "9999-other"} {
		assert.Equal(t, events, other.With("Last-Event-ID", unknown).StreamAt(path).Rest(), unknown)
	}
}

func TestViewersWhoJoinAtAnyMomentMissAndRepeatNothing(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, debatetest.Agree)
	other := cluster.API()
	id := node.Create(withOptions(`{"maxRounds": 8}`)).DebateID
	path := apptest.Path(id) + "/stream?detail=turns"

	var events []api.Event
	var viewers []*apptest.Stream
	for live := node.StreamAt(path); len(events) == 0 || !events[len(events)-1].Name.Terminal(); {
		viewers = append(viewers, other.StreamAt(path))
		events = append(events, live.Next())
	}

	require.Len(t, events, 8*(seats+1)+1)
	for _, viewer := range viewers {
		assert.Equal(t, events, viewer.Rest())
	}
}

func TestAModelsTextCannotForgeAnEvent(t *testing.T) {
	t.Parallel()
	const forged = "so\n\nevent: debate-cancelled\r\ndata: {}\n\nend"
	_, node := apptest.Start(t, debatetest.Script(func(ask debatetest.Ask) llmtest.Response {
		reply := ask.Reply()
		reply.Argument = forged
		return reply.Response()
	}))

	events := node.Stream(node.Create(question).DebateID).Rest()

	require.Equal(t, twoRoundsAndAVerdict(), apptest.Names(events))
	assert.Equal(t, forged, apptest.Data[debate.Round](t, events[0]).Messages[0].Content)
}

func TestIdleViewersHoldNoRedisConnections(t *testing.T) {
	t.Parallel()
	const poolSize = 10
	redis, onRedis := realRedis(t)
	cluster := apptest.New(t, debatetest.Agree, onRedis)
	node := cluster.API(func(c *config.Config) { c.RedisURL += "?pool_size=10" })
	var viewers []*apptest.Stream
	for range 20 {
		id := node.Create(question).DebateID
		for range 10 {
			viewers = append(viewers, node.Stream(id))
		}
	}

	assert.Less(t, connections(t, redis), poolSize+5)
	assert.Equal(t, http.StatusOK, node.Get("/ready").Status)
	last := node.Create(question)

	cluster.Worker()
	assert.Equal(t, run.Completed, node.Await(last.DebateID).Status)
	for _, viewer := range viewers {
		assert.Equal(t, twoRoundsAndAVerdict(), apptest.Names(viewer.Rest()))
	}
}
