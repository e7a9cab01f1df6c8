package drill

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/queue/run"
	"delibera/test/rig/apptest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

const stalledAfter = 2 * time.Second

func TestCookbookNamesASlowModel(t *testing.T) {
	t.Parallel()
	pause := apptest.PauseRound(2)
	k := newCookbook(t, pause.Respond)
	k.cluster.Worker()
	pause.Await(t, 3)
	time.Sleep(stalledAfter) // the calls outlast a lease, and must not look like a dead worker's

	seen := k.await("Slow model")
	assert.Contains(t, seen.log, `"step":"round/1"`)
	assert.NotContains(t, seen.log, `"step":"round/2`)
}

func TestCookbookNamesABackOff(t *testing.T) {
	t.Parallel()
	k := newCookbook(t, func(llmtest.Call) llmtest.Response {
		return llmtest.Response{Status: http.StatusTooManyRequests, Error: "slow down", Header: http.Header{"Retry-After": {"4"}}}
	})
	k.cluster.Worker()

	assert.Contains(t, k.await("Back-off").waitingOn, "slow down")
}

func TestCookbookNamesAWaitForAPermit(t *testing.T) {
	t.Parallel()
	pause := apptest.PauseRound(1)
	k := newCookbook(t, pause.Respond)
	k.cluster.Worker(func(cfg *config.Config) { cfg.ProviderConcurrency = new(1) })
	pause.Await(t, 1)

	seen := k.await("Wait for a permit")
	require.Len(t, seen.permits, 2, "one holder, and the count of those who wait")
	assert.Contains(t, seen.permits[0], seen.worker)
	assert.Contains(t, []string{"1", "2"}, seen.permits[1])
}

func TestCookbookNamesADeadWorker(t *testing.T) {
	t.Parallel()
	pause := apptest.PauseRound(1)
	k := newCookbook(t, pause.Respond)
	network := storetest.NewProxy(t, k.cluster.Config.RedisURL)
	k.cluster.Worker(func(cfg *config.Config) { cfg.RedisURL = network.URL })
	pause.Await(t, 3)
	network.Cut() // to Redis, this is the same as a dead worker

	k.await("Dead worker")

	pause.Resume()
	k.cluster.Worker()
	assert.Equal(t, run.Completed, k.node.Await(k.id).Status, "the page's remedy is to add a worker")
}

// A cookbook is one queued debate, and the recipes of docs/operations.md that diagnose it.
type cookbook struct {
	t       *testing.T
	cluster *apptest.Cluster
	node    *apptest.Node
	id      run.ID
	recipes []string
	causes  [][]string // the table's rows: the whole, cause, idle time and waitingOn
}

func newCookbook(t *testing.T, respond func(llmtest.Call) llmtest.Response) *cookbook {
	testenv.Program(t, "redis-cli")
	testenv.Program(t, "sh")
	redis := storetest.Redis(t)
	cluster := apptest.New(t, respond, func(cfg *config.Config) { cfg.RedisURL, cfg.StalledAfter = redis.URL, stalledAfter })
	k := &cookbook{t: t, cluster: cluster, node: cluster.API()}
	k.id = k.node.Create(`{"question": "Tabs or spaces?"}`).DebateID

	page := testenv.ReadFile(t, "../../docs/operations.md")
	_, section, _ := strings.Cut(strings.ReplaceAll(page, "\r", ""), "\n## Why is this debate not moving?")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1) {
		recipe := block[1]
		require.Equal(t, strings.Count(recipe, "redis-cli"), strings.Count(recipe, `redis-cli -u "$REDIS"`), "it would dial the default port")
		k.recipes = append(k.recipes, recipe)
	}
	require.Len(t, k.recipes, 5, "a new recipe needs a place in a reading")
	k.causes = regexp.MustCompile(`(?m)^\| (.+?) \| (Above|Below) .+? \| (.+?) \|`).FindAllStringSubmatch(section, -1)
	require.Len(t, k.causes, 4)
	return k
}

// A reading is what the recipes print.
type reading struct {
	status, worker, waitingOn string
	idle                      time.Duration
	log                       string
	permits                   []string
}

// await runs the recipes until the page's table gives the cause.
func (k *cookbook) await(cause string) (seen reading) {
	testenv.Until(k.t, "the cookbook says: "+cause, func() bool {
		seen = k.read()
		return seen.status == string(run.Running) && k.diagnose(seen) == cause
	})
	assert.Equal(k.t, []string{"1", "name", seen.worker, "pending", "1"}, k.shell(4)[:5])
	return seen
}

func (k *cookbook) read() reading {
	state := k.shell(0)
	require.Len(k.t, state, 6)
	seen := reading{status: state[0], worker: state[1], waitingOn: state[5]}
	if seen.status != string(run.Running) {
		return seen
	}
	pending := k.shell(1)
	require.Len(k.t, pending, 4)
	require.Equal(k.t, seen.worker, pending[1])
	idle, err := strconv.Atoi(pending[2])
	require.NoError(k.t, err)
	seen.idle = time.Duration(idle) * time.Millisecond
	seen.log, seen.permits = strings.Join(k.shell(2), "\n"), k.shell(3)
	return seen
}

func (k *cookbook) diagnose(seen reading) string {
	for _, row := range k.causes {
		cause, lapsed, waitingOn := row[1], row[2] == "Above", row[3]
		fits := strings.HasPrefix(waitingOn, "Anything") ||
			waitingOn == "Nothing" && seen.waitingOn == "" ||
			strings.Contains(seen.waitingOn, strings.Trim(waitingOn, "`"))
		if fits && lapsed == (seen.idle > stalledAfter) {
			return cause
		}
	}
	return ""
}

// shell runs a recipe, and returns the lines that it prints.
func (k *cookbook) shell(recipe int) []string {
	shell := exec.CommandContext(k.t.Context(), "sh", "-euc", k.recipes[recipe])
	shell.Env = []string{
		"PATH=" + os.Getenv("PATH"), "REDIS=" + k.cluster.Config.RedisURL,
		"ID=" + string(k.id), "PROVIDER=" + string(k.cluster.Config.Provider),
	}
	out, err := shell.CombinedOutput()
	require.NoError(k.t, err, "%s", out)
	// redis-cli exits with 0 after an error from the server.
	require.NotRegexp(k.t, `(?m)^(ERR|WRONGTYPE|NOGROUP) `, string(out))
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
}
