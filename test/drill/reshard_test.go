//go:build drill

package drill

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

func TestReshardingUnderLoadFailsNoDebate(t *testing.T) {
	const prefix = "{delibera}:"
	from := storetest.Cluster(t)
	to := from.AddNode()
	binaries := build(t)
	f := newFleet(t, from, prefix, testenv.Env{
		"DELIBERA_WORKER_CONCURRENCY": "16", "DELIBERA_PROVIDER_CONCURRENCY": "100", "DELIBERA_CACHE": "redis",
	})
	for range 2 {
		f.addAPI(binaries).start()
		f.addWorker(binaries).start()
	}
	load := f.newLoad()
	load.start(48)

	for range 3 {
		load.awaitProgress()
		// The pause makes the keys lie on both nodes for long enough that every kind of script is sent.
		from.MoveSlot(prefix, to, func() { time.Sleep(4 * time.Millisecond) })
		from, to = to, from
		f.primary.Store(from)
	}
	load.awaitProgress()

	a := load.finish()
	assert.Zero(t, a.inFlight, "no call is repeated")
	assert.Positive(t, f.seen.unavailable.Load(), "requests met the move")
}
