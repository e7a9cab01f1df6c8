package cli_test

import (
	"net/http"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/app/provider"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

func awaitWorker(t *testing.T, node *apptest.Node) {
	t.Helper()
	testenv.Until(t, "a worker reports", func() bool {
		return len(apptest.As[api.Diagnostics](node.Get("/diagnostics"), http.StatusOK).Workers) > 0
	})
}

func TestDoctorFollowsAnInstallationAsItIsMendedAndBroken(t *testing.T) {
	t.Parallel()
	server := storetest.Redis(t)
	cluster := apptest.New(t, debatetest.Agree, func(c *config.Config) { c.RedisURL = server.URL })
	node := cluster.API()
	u := userOf(t, node)

	assert.Regexp(t, `(?s)✗ Workers +none.*start one`, u.exits(3, "doctor").stdout)

	cluster.Worker()
	awaitWorker(t, node)
	assert.Regexp(t, `(?s)✓ Server.*noeviction.*✓ Workers +1 live.*✓ Queue.*✓ Model +openai/scripted`, u.ok("doctor"))

	options, err := redis.ParseURL(server.URL)
	require.NoError(t, err)
	admin := redis.NewClient(options)
	defer admin.Close()
	require.NoError(t, admin.ConfigSet(t.Context(), "maxmemory-policy", "allkeys-lru").Err())
	assert.Regexp(t, `(?s)✗ Redis.*set maxmemory-policy to noeviction`, u.exits(3, "doctor").stdout)

	server.Kill()
	assert.Regexp(t, `(?s)✓ Server.*✗ Redis.*DELIBERA_REDIS_URL`, u.exits(3, "doctor").stdout)

	node.Stop()
	assert.Regexp(t, `(?s)✗ Server.*--server`, u.exits(3, "doctor").stdout)
}

func TestDoctorNamesAMissingModelAndAFullQueue(t *testing.T) {
	t.Parallel()
	cluster := apptest.New(t, apptest.PauseRound(1).Respond, func(c *config.Config) { c.StreamMaxlen = 1 })
	cluster.Config.Provider, cluster.Config.ProviderURL = provider.Ollama, cluster.Model.URL
	cluster.Model.Offer("another")
	node := cluster.API()
	u := userOf(t, node)

	u.detach()
	assert.Regexp(t, `(?s)✗ Queue.*DELIBERA_STREAM_MAXLEN`, u.exits(3, "doctor").stdout)

	cluster.Worker()
	awaitWorker(t, node)
	assert.Regexp(t, `(?s)✗ Model +ollama/scripted.*ollama pull scripted`, u.exits(3, "doctor").stdout)
}

func TestDoctorAsksForAKey(t *testing.T) {
	t.Parallel()
	_, u := serve(t, debatetest.Agree, func(c *config.Config) { c.APIKeys = "red:secret" })

	assert.Regexp(t, `(?s)✗ Key.*DELIBERA_API_KEY`, u.exits(3, "doctor").stdout)
}
