package runs_test

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/internal/store"
)

// enqueueFormat1 writes what an API node of the first release does for a new run.
func (f *fixture) enqueueFormat1(queuedAt time.Time) run.ID {
	f.t.Helper()
	ctx, c, k, id := f.t.Context(), f.db.Client, f.db.Keys, string(run.NewID())
	job := c.XAdd(ctx, &redis.XAddArgs{Stream: k.Jobs, Values: []string{"id", id, "kind", "debate"}}).Val()
	_, err := c.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.Set(ctx, k.Spec+id, "{}", time.Hour)
		pipe.HSet(ctx, k.State+id, "id", id, "kind", "debate", "tenant", "acme", "template", "",
			"status", "Pending", "attempts", 0, "format", 1, "jobId", job)
		pipe.ZAdd(ctx, k.Index+"debate:acme", redis.Z{Member: id})
		pipe.ZAdd(ctx, k.Index+"debate:acme:status:Pending", redis.Z{Member: id})
		pipe.SAdd(ctx, k.Format1.Unfinished+"acme", id)
		pipe.ZAdd(ctx, k.Format1.Queued, redis.Z{Member: id, Score: float64(queuedAt.UnixMilli())})
		pipe.ZAdd(ctx, k.Deadlines, redis.Z{Member: id + " debate acme ", Score: float64(queuedAt.Add(time.Hour).UnixMilli())})
		return nil
	})
	require.NoError(f.t, err)
	return run.ID(id)
}

func TestARunOfFormat1StaysSoUntilAnAPINodeConvertsIt(t *testing.T) {
	onBoth(t, defaults(), func(t *testing.T, f *fixture) {
		first, second := f.enqueueFormat1(time.Now()), f.enqueueFormat1(time.Now())
		for range 2 {
			f.setAside(f.take().Lease, never)
		}
		assert.Empty(t, f.takeAs(f.worker, wanting(9)))
		lease := f.recall(run.Ready, 1)[0].Lease
		assert.Equal(t, []string{"1", "1"}, []string{f.field(first, "format"), f.field(second, "format")})

		require.NoError(t, f.Migrate(t.Context()))
		assert.Equal(t, []string{"1", "2"}, []string{f.field(first, "format"), f.field(second, "format")})
		running, _ := f.list(acme, run.Query{Status: run.Running, Limit: 9})
		assert.Equal(t, []run.ID{first}, running)

		f.append(lease, 0, completed())
		f.append(f.recall(run.Ready, 1)[0].Lease, 0, completed())
		require.NoError(t, f.Migrate(t.Context()))
		assert.Equal(t, "2", f.field(first, "format"))
		assert.NotRegexp(t, "queue|expiries|unfinished|Pending|Running|waiting|turns|bytes", f.keys())
	})
}

func TestAWorkerOfFormat1IsNotGivenARunThatANewOneHas(t *testing.T) {
	onBoth(t, defaults(), func(t *testing.T, f *fixture) {
		f.enqueueFormat1(time.Now())
		early := f.enqueueFormat1(time.Now().Add(-time.Minute)) // by an API node whose clock is behind
		later := f.enqueueFormat1(time.Now())
		require.NoError(t, f.db.Client.XGroupCreate(t.Context(), f.db.Keys.Jobs, store.Group, "0").Err())

		assert.Equal(t, early, f.take().ID)

		read, err := f.db.Client.XReadGroup(t.Context(), &redis.XReadGroupArgs{
			Group: store.Group, Consumer: "old", Streams: []string{f.db.Keys.Jobs, ">"}, Block: -1,
		}).Result()
		require.NoError(t, err)
		require.Len(t, read[0].Messages, 1)
		assert.EqualValues(t, later, read[0].Messages[0].Values["id"])
	})
}
