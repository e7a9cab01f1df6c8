package bench

import (
	"context"
	"encoding/json"
	"strconv"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"delibera/internal/queue/run"
	"delibera/internal/queue/worker"
	"delibera/internal/store"
	"delibera/internal/store/runs"
	"delibera/test/rig/storetest"
)

const (
	queueSlots     = 64
	queueRetention = 24 * time.Hour
	noopPayload    = `{"question":"Should we ship it?"}`
)

// A contender is a queue with one running worker whose handler does nothing.
type contender struct {
	// enqueue is told which producer calls it.
	enqueue func(producer int) error
	// finished counts the jobs whose ending Redis has stored.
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

func noopSubmission(tenant run.Tenant) run.Submission {
	return run.Submission{
		Header: run.Header{ID: run.NewID(), Kind: "debate", Tenant: tenant, Template: "general", CreatedAt: run.Now()},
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
		enqueue: func(from int) error {
			_, err := producer.Enqueue(ctx, noopSubmission(run.Tenant("tenant"+strconv.Itoa(from%*tenants))))
			return err
		},
		finished: func() int { return int(redis.Client.ZCard(ctx, workerDB.Keys.Expiring).Val()) },
		stop: func() {
			cancel()
			assert.NoError(b, <-stopped)
			_, _, _ = consumer.Close(), workerDB.Close(), producerDB.Close()
		},
	}
}

// An asynqTuning is one way to set asynq up.
type asynqTuning struct {
	poll time.Duration
	// Without retention asynq deletes a job that has ended, and keeps only a count.
	retention time.Duration
	// servers share the slots. Each takes one job at a time from Redis.
	servers int
}

var (
	asynqPolling   = asynqTuning{poll: 10 * time.Millisecond, retention: queueRetention, servers: 1}
	asynqAtItsBest = asynqTuning{poll: time.Millisecond, servers: 8}
)

func (a asynqTuning) start(b *testing.B, redis *storetest.Server, handled func()) contender {
	b.Helper()
	conn := asynq.RedisClientOpt{Addr: redis.Addr, PoolSize: queueSlots}
	client := asynq.NewClient(conn)
	servers := make([]*asynq.Server, a.servers)
	for i := range servers {
		servers[i] = asynq.NewServer(conn, asynq.Config{Concurrency: queueSlots / a.servers, TaskCheckInterval: a.poll, LogLevel: asynq.FatalLevel})
		require.NoError(b, servers[i].Start(asynq.HandlerFunc(func(context.Context, *asynq.Task) error {
			handled()
			return nil
		})))
	}
	return contender{
		enqueue: func(int) error {
			_, err := client.Enqueue(asynq.NewTask("debate", []byte(noopPayload)), asynq.Retention(a.retention))
			return err
		},
		finished: func() int {
			n, _ := redis.Client.Get(b.Context(), "asynq:{default}:processed").Int() // absent until the first
			return n
		},
		stop: func() {
			for _, server := range servers {
				server.Shutdown()
			}
			_ = client.Close()
		},
	}
}
