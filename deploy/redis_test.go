//go:build deploy

package deploy

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/test/rig/testenv"
)

const redisStart = "k8s/redis-start.sh"

// A volume is the data folder of a Redis that is started as Compose starts it.
type volume struct {
	dir  string
	args []string
}

// start returns a nil client if Redis refuses to start.
func (v volume) start(t *testing.T) (*testenv.Process, *redis.Client) {
	t.Helper()
	script, err := filepath.Abs(redisStart)
	require.NoError(t, err)
	cmd := testenv.Command(t, "sh", slices.Concat([]string{script}, v.args, []string{"--port", "0", "--unixsocket", "s"})...)
	cmd.Dir, cmd.Env = v.dir, testenv.Env{"PATH": os.Getenv("PATH")}.List()
	server := testenv.Start(t, cmd)
	if !server.Ready("(?i)ready to accept connections") {
		return server, nil
	}
	client := redis.NewClient(&redis.Options{Network: "unix", Addr: filepath.Join(v.dir, "s")})
	t.Cleanup(func() { _ = client.Close() })
	return server, client
}

// fill starts on the empty folder, and leaves a base file with "base" and an incremental file with "one", a
// transaction of "two" and "three", and a transaction of "four" and "five". It returns the incremental file.
func (v volume) fill(t *testing.T) string {
	t.Helper()
	server, client := v.start(t)
	require.NotNil(t, client)
	ctx := t.Context()
	require.NoError(t, client.RPush(ctx, "list", "base").Err())
	require.NoError(t, client.BgRewriteAOF(ctx).Err())
	server.Await("Background AOF rewrite finished successfully")
	require.NoError(t, client.RPush(ctx, "list", "one").Err())
	for _, pair := range [][]string{{"two", "three"}, {"four", "five"}} {
		require.NoError(t, client.Eval(ctx, `for _, v in ipairs(ARGV) do redis.call('RPUSH', KEYS[1], v) end return 1`, []string{"list"}, pair).Err())
	}
	server.Kill()
	return filepath.Join(v.dir, "appendonlydir", "appendonly.aof.2.incr.aof")
}

func TestTheShippedRedisCutsOnlyATornWrite(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "redis-server")
	service := compose(t, nil, composeFile)["redis"]
	require.Contains(t, service.Entrypoint[1], filepath.Base(redisStart))
	upTo := func(text string) func([]byte) []byte {
		return func(aof []byte) []byte { return aof[:bytes.LastIndex(aof, []byte(text))+len(text)] }
	}
	replace := func(old, with string) func([]byte) []byte {
		return func(aof []byte) []byte { return bytes.Replace(aof, []byte(old), []byte(with), 1) }
	}
	all := []string{"base", "one", "two", "three", "four", "five"}
	for name, tc := range map[string]struct {
		damage func([]byte) []byte
		kept   []string // nil if Redis must not start
	}{
		"whole":                         {slices.Clone[[]byte], all},
		"zeros at the end":              {func(aof []byte) []byte { return append(aof, make([]byte, 4096)...) }, all},
		"torn in a command":             {upTo("\non"), all[:1]},
		"torn in a MULTI":               {upTo("MUL"), all[:4]},
		"torn in a transaction's value": {upTo("fi"), all[:4]},
		"torn between two commands":     {upTo("four\r\n"), all[:4]},
		"torn in an EXEC":               {upTo("EXEC\r"), all[:4]},
		"garbage in the middle":         {replace("$3\r\none", "?3\r\none"), nil},
		"garbage in the last write":     {replace("$4\r\nfour", "?4\r\nfour"), nil},
		"a length that passes the end":  {replace("$3\r\ntwo", "$999\r\ntwo"), nil},
		"damage and then a torn write":  {func(aof []byte) []byte { return upTo("fi")(replace("EXEC", "XXXX")(aof)) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			// A test's own folder has too long a name for a socket.
			dir, err := os.MkdirTemp("", "aof") //nolint:usetesting // see above
			require.NoError(t, err)
			t.Cleanup(func() { _ = os.RemoveAll(dir) })
			v := volume{dir, service.Command}
			file := v.fill(t)
			damaged := tc.damage([]byte(testenv.ReadFile(t, file)))
			require.NoError(t, os.WriteFile(file, damaged, 0o600))

			server, client := v.start(t)
			if tc.kept == nil {
				require.Nil(t, client, "Redis started")
				assert.Contains(t, server.Logs.String(), "nothing was cut")
				assert.Equal(t, string(damaged), testenv.ReadFile(t, file))
				return
			}
			// Half of a transaction would show only after another one and a second restart.
			require.NotNil(t, client)
			require.NoError(t, client.Eval(t.Context(), `redis.call('RPUSH', KEYS[1], 'a') return redis.call('RPUSH', KEYS[1], 'b')`, []string{"list"}).Err())
			server.Kill()
			_, client = v.start(t)
			require.NotNil(t, client)
			assert.Equal(t, slices.Concat(tc.kept, []string{"a", "b"}), client.LRange(t.Context(), "list", 0, -1).Val())
		})
	}
}
