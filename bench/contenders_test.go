package bench

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"delibera/internal/run"
	"delibera/internal/store"
	"delibera/internal/store/runs"
	"delibera/internal/store/storetest"
	"delibera/internal/worker"
)

const (
	queueSlots     = 64
	queueRetention = 24 * time.Hour
	noopPayload    = `{"question":"Should we ship it?"}`
)

// A contender is a queue with one running worker whose handler does nothing.
type contender struct {
	enqueue func() error
	// finished counts the jobs whose ending Redis holds.
	finished func() int
	stop     func()
}

// A starter starts a contender that calls handled for each job.
type starter func(b *testing.B, redis *storetest.Server, handled func()) contender

func openRuns(b *testing.B, url string) (*store.DB, *runs.Store) {
	b.Helper()
	db, err := store.Open(url, "delibera:")
	require.NoError(b, err)
	b.Cleanup(func() { _ = db.Close() })
	return db, runs.New(db, runs.Options{MaxLen: 100_000, StateTTL: queueRetention, MaxWait: 24 * time.Hour})
}

func noopSubmission() run.Submission {
	return run.Submission{
		Header: run.Header{ID: run.NewID(), Kind: "debate", Tenant: "acme", Template: "general", CreatedAt: run.Now()},
		Spec:   json.RawMessage(noopPayload),
	}
}

// startDelibera gives producers and worker a pool each, as two processes have.
func startDelibera(b *testing.B, redis *storetest.Server, handled func()) contender {
	b.Helper()
	producerDB, producer := openRuns(b, redis.URL)
	workerDB, queue := openRuns(b, redis.URL)
	consumer := queue.Consumer("bench")
	w := worker.New(consumer, worker.Options{
		Handlers: map[run.Kind]worker.Handler{"debate": func(context.Context, run.Claim, *run.Journal) (json.RawMessage, error) {
			handled()
			return json.RawMessage(`{}`), nil
		}},
		Concurrency: queueSlots, BatchSize: queueSlots, Block: 200 * time.Millisecond,
		StalledAfter: 30 * time.Second, DrainTimeout: time.Second,
	}, zap.NewNop())
	ctx, cancel := context.WithCancel(b.Context())
	stopped := make(chan error)
	go func() { stopped <- w.Run(ctx) }()
	return contender{
		enqueue: func() error {
			_, err := producer.Enqueue(ctx, noopSubmission())
			return err
		},
		finished: func() int { return int(redis.Client.ZCard(ctx, workerDB.Keys.Expiries).Val()) },
		stop: func() {
			cancel()
			assert.NoError(b, <-stopped)
			_, _, _ = consumer.Close(), workerDB.Close(), producerDB.Close()
		},
	}
}

// asynqWith starts asynq with a poll interval. Without retention it deletes a
// job that has ended, and keeps only a count.
func asynqWith(poll, retention time.Duration) starter {
	return func(b *testing.B, redis *storetest.Server, handled func()) contender {
		b.Helper()
		conn := asynq.RedisClientOpt{Addr: redis.Addr, PoolSize: queueSlots}
		client := asynq.NewClient(conn)
		server := asynq.NewServer(conn, asynq.Config{Concurrency: queueSlots, TaskCheckInterval: poll, LogLevel: asynq.FatalLevel})
		require.NoError(b, server.Start(asynq.HandlerFunc(func(context.Context, *asynq.Task) error {
			handled()
			return nil
		})))
		return contender{
			enqueue: func() error {
				_, err := client.Enqueue(asynq.NewTask("debate", []byte(noopPayload)), asynq.Retention(retention))
				return err
			},
			finished: func() int {
				n, _ := redis.Client.Get(b.Context(), "asynq:{default}:processed").Int() // absent until the first
				return n
			},
			stop: func() {
				server.Shutdown()
				_ = client.Close()
			},
		}
	}
}
