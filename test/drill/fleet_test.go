//go:build drill

package drill

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/test/rig/stack"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

const (
	queueCap = 100
	apiNodes = 3
	workers  = 4
	// slots add up to more than the cap, so a worker is usually blocked in a read and can be given a job
	// while it is frozen.
	slots = 40
	lease = 5 * time.Second
	// processTimeout bounds a process's drain, and a wait for Redis or an API node to come back.
	processTimeout = 30 * time.Second
)

// A fleet is one installation: Redis, API nodes and workers.
type fleet struct {
	t       *testing.T
	redis   *storetest.Server
	apis    []*node
	workers []*node

	// One lane writes these, and the audit reads them after it.
	cancelled map[run.ID]bool
	unheard   int
}

// newFleet starts Redis and the API nodes, and leaves the workers at zero.
func newFleet(t *testing.T, modelURL string) *fleet {
	f := &fleet{t: t, redis: storetest.Redis(t, "--appendonly", "yes", "--appendfsync", "always"), cancelled: map[run.ID]bool{}}
	binaries := build(t)
	env := stack.Settings(f.redis.URL, modelURL).With(testenv.Env{
		"DELIBERA_STREAM_MAXLEN":      strconv.Itoa(queueCap),
		"DELIBERA_STALLED_AFTER":      lease.String(),
		"DELIBERA_WORKER_CONCURRENCY": strconv.Itoa(slots),
	})
	for i := range apiNodes {
		n := newNode(t, fmt.Sprintf("api%d", i+1), f.redis.Addr, env, binaries.StartAPI)
		n.start()
		f.apis = append(f.apis, n)
	}
	startWorker := func(t testing.TB, env testenv.Env) (*testenv.Process, string) {
		return binaries.StartWorker(t, env), ""
	}
	for i := range workers {
		f.workers = append(f.workers, newNode(t, fmt.Sprintf("worker%d", i+1), f.redis.Addr, env, startWorker))
	}
	return f
}

// worker returns the worker of that name, or nil.
func (f *fleet) worker(name string) *node {
	for _, n := range f.workers {
		if n.name == name {
			return n
		}
	}
	return nil
}

func build(t *testing.T) stack.Binaries {
	if *bin != "" {
		return stack.Binaries{API: filepath.Join(*bin, "api"), Worker: filepath.Join(*bin, "worker")}
	}
	binaries, err := stack.Build(t.Context(), t.TempDir())
	require.NoError(t, err)
	return binaries
}

// A launcher starts a process, and returns its URL if it has one.
type launcher func(testing.TB, testenv.Env) (*testenv.Process, string)

// A node is one API node or worker. It keeps its name when its process is replaced.
type node struct {
	t      *testing.T
	name   string
	link   *link
	env    testenv.Env
	launch launcher

	process *testenv.Process
	url     atomic.Pointer[string] // nil while the node takes no requests
	freezes []span
}

func newNode(t *testing.T, name, redisAddr string, env testenv.Env, launch launcher) *node {
	link := newLink(t, redisAddr)
	env = env.With(testenv.Env{"DELIBERA_REDIS_URL": link.url, "DELIBERA_WORKER_NAME": name, "DELIBERA_PROVIDER_API_KEY": keyPrefix + name})
	return &node{t: t, name: name, link: link, env: env, launch: launch}
}

func (n *node) start() {
	process, url := n.launch(n.t, n.env)
	process.Timeout = processTimeout
	n.process = process
	n.url.Store(&url)

	path := filepath.Join(n.t.ArtifactDir(), n.name+time.Now().Format("-150405.000.log"))
	n.t.Cleanup(func() {
		process.Kill()
		assert.NoError(n.t, os.WriteFile(path, []byte(process.Logs.String()), 0o600))
	})
}

// crash replaces the process after SIGKILL.
func (n *node) crash() {
	n.url.Store(nil)
	n.process.Kill()
	n.start()
}

// roll replaces the process after SIGTERM.
func (n *node) roll() {
	n.url.Store(nil)
	require.NoError(n.t, n.process.Stop(), "%s did not exit cleanly on SIGTERM", n.name)
	n.start()
}
