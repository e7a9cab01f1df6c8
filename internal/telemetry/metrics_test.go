package telemetry_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"delibera/internal/queue/run"
)

func TestAScrapeReadsTheQueueAndOutlivesItsOutage(t *testing.T) {
	tel := start(t)
	var outage error
	tel.WatchQueue(func(ctx context.Context) (run.Backlog, error) {
		_, bounded := ctx.Deadline()
		assert.True(t, bounded)
		return run.Backlog{Queued: 7, Running: 2, Parked: 1, OldestWait: 1500 * time.Millisecond, Lines: []run.Line{{Runs: 2}, {Runs: 4}}}, outage
	})
	tel.WatchWorker(func() int { return 3 }, func() int64 { return 4 })
	tel.WatchViewers(func() int { return 5 })
	tel.WatchPauses(func() map[string]bool { return map[string]bool{"cloud": true, "gpu": false} })
	local := []string{
		"delibera_worker_running 3", "delibera_worker_reclaims_total 4", "delibera_viewers 5",
		`delibera_provider_paused{provider="cloud"} 1`, `delibera_provider_paused{provider="gpu"} 0`,
	}

	metrics := scrape(t, tel)
	assert.Contains(t, metrics, "go_goroutines")
	assert.Subset(t, strings.Split(metrics, "\n"), append([]string{
		"delibera_queue_up 1", "delibera_queue_oldest_wait_seconds 1.5", `delibera_queue_runs{state="queued"} 7`,
		`delibera_queue_runs{state="running"} 2`, `delibera_queue_runs{state="parked"} 1`, "delibera_queue_set_aside_runs 6",
	}, local...))

	outage = run.ErrUnavailable
	metrics = scrape(t, tel)
	assert.Subset(t, strings.Split(metrics, "\n"), append(local, "delibera_queue_up 0"))
	assert.NotContains(t, metrics, "delibera_queue_runs", "an unknown backlog must not read as an empty one")
}
