package e2e_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/test/rig/apptest"
	"delibera/test/rig/testenv"
)

func TestABadSettingStopsStartUpAndIsNamed(t *testing.T) {
	t.Parallel()
	base := testenv.Env{"DELIBERA_PROVIDER": "simulated", "DELIBERA_HTTP_ADDR": "127.0.0.1:0"}
	for _, tc := range []struct {
		path  string
		env   testenv.Env
		names string
	}{
		{binaries.API, testenv.Env{"DELIBERA_MAX_ROUNDS": "many"}, "DELIBERA_MAX_ROUNDS"},
		{binaries.API, testenv.Env{"DELIBERA_REQUIRE_REDIS": "true"}, "DELIBERA_REDIS_URL"},
		{binaries.Worker, nil, "DELIBERA_REDIS_URL"},
	} {
		output, err := runToEnd(t, tc.path, base.With(tc.env))

		require.Error(t, err)
		assert.Contains(t, output, tc.names)
	}
}

func TestTheAPIListensAndLogsAsItIsTold(t *testing.T) {
	t.Parallel()
	addr := testenv.FreeAddr(t)
	env := testenv.Env{"DELIBERA_PROVIDER": "simulated", "DELIBERA_HTTP_ADDR": addr, "DELIBERA_LOG_LEVEL": "debug", "DELIBERA_MODEL_NAME": "typo"}
	p, url := binaries.StartAPI(t, env)

	assert.Equal(t, addr, strings.TrimPrefix(url, "http://"))
	assert.Equal(t, http.StatusOK, apptest.NewClient(t, url).Get("/ready").Status)
	second, err := runToEnd(t, binaries.API, env)
	require.Error(t, err, "the port is taken")
	assert.Contains(t, second, "DELIBERA_HTTP_ADDR")

	require.NoError(t, p.Stop())
	assert.Contains(t, p.Logs.String(), `"level":"debug"`)
	assert.Contains(t, p.Logs.String(), "DELIBERA_MODEL_NAME")
}
