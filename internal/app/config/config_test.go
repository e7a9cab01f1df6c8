package config

import (
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"delibera/internal/app/dotnet"
	"delibera/internal/app/provider"
)

func TestTheManualListsEverySettingWithItsDotNetSpelling(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../../docs/configuration.md")
	require.NoError(t, err)
	names, err := settingNames()
	require.NoError(t, err)
	for _, name := range names {
		assert.Regexp(t, "(?m)^\\| `"+name+"` \\|", string(page), "%s has no row", name)
	}
	for _, a := range dotnet.Aliases() {
		assert.Regexp(t, a.Setting+".*`"+strings.TrimPrefix(a.Name, "Delibera__")+"`", string(page))
	}
}

func TestModelAndWindowFollowTheProvider(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		cfg    Config
		model  string
		window int
	}{
		{Default(), "qwen2.5:14b", 16384},
		{Config{Provider: provider.Ollama, Model: "m", ContextTokens: 8192}, "m", 8192},
		{Config{Provider: provider.OpenAI}, "", 128000},
		{Config{Provider: provider.Anthropic, Model: "m"}, "m", 128000},
		{Config{Provider: provider.Simulated, Model: "real"}, "simulated", 128000},
	} {
		assert.Equal(t, tc.model, tc.cfg.ModelName())
		assert.Equal(t, tc.window, tc.cfg.Window())
	}
}

func TestValidateRefusesSettingsThatDoNotFitTogether(t *testing.T) {
	t.Parallel()
	require.NoError(t, Default().Validate())
	for variable, change := range map[string]func(*Config){
		"DELIBERA_REDIS_URL":         func(c *Config) { c.RequireRedis = true },
		"DELIBERA_KEY_PREFIX":        func(c *Config) { c.RedisURL = "redis+cluster://host:7000" },
		"DELIBERA_PROVIDER_URL":      func(c *Config) { c.Provider, c.Model = provider.Azure, "m" },
		"DELIBERA_MAX_OUTPUT_TOKENS": func(c *Config) { c.ContextTokens, c.MaxOutputTokens = 2048, 2048 },
		"DELIBERA_REASONING_EFFORT":  func(c *Config) { c.ReasoningEffort = "hard" },
		"DELIBERA_MAX_ROUNDS":        func(c *Config) { c.MaxRounds = 0 },
	} {
		cfg := Default()
		change(&cfg)
		assert.ErrorContains(t, cfg.Validate(), variable+": ")
	}
}

func TestRedisURLForms(t *testing.T) {
	t.Parallel()
	for _, s := range []string{
		"host:6379", "[::1]:6379", "REDIS://host", "rediss://u:p%40@host:6380/2", "redis+cluster://a:1?addr=b:2",
		"rediss+cluster://a:1", "redis+sentinel://a:26379?master_name=m", "rediss+sentinel://a:1/3?master_name=m&addr=b:2",
	} {
		require.NoError(t, checkRedisURL(normalizeRedisURL(s)), s)
	}
	for _, s := range []string{"host", ":6379", "host:99999", "http://host", "redis://host/db", "redis+sentinel://a:1"} {
		assert.Error(t, checkRedisURL(normalizeRedisURL(s)), s)
	}
}

func TestConnectionStringsBecomeURLs(t *testing.T) {
	t.Parallel()
	for in, want := range map[string]string{
		"cache": "redis://cache:6379",
		"::1":   "redis://[::1]:6379",
		"cache, SSL=True, password=a/b=,abortConnect=False,": "rediss://:a%2Fb=@cache:6380",
		"user=u,password=x://y,defaultDatabase=2,cache:7000": "redis://u:x%3A%2F%2Fy@cache:7000/2",
		"a,b:5000,serviceName=main,password=p":               "redis+sentinel://:p@a:26379?addr=b%3A5000&master_name=main&password=p",
		"a,serviceName=m,user=u,sentinelUser=s,ssl=true":     "rediss+sentinel://s:@a:26379?master_name=m&username=u",
		"rediss://cache?pool_size=2":                         "rediss://cache?pool_size=2",
	} {
		got, err := fromConnectionString(in)
		require.NoError(t, err, in)
		assert.Equal(t, want, got)
		require.NoError(t, checkRedisURL(got))
	}
	for _, in := range []string{"password=p", "a,b", "a,ssl=yes", "a,sll=true", "a,defaultDatabase=x"} {
		_, err := fromConnectionString(in)
		assert.Error(t, err, in)
	}
}

func TestAnyPasswordSurvivesConversion(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[!-+\--~é]{1,30}`).Draw(t, "password")
		converted, err := fromConnectionString("cache:6379,password=" + password)
		require.NoError(t, err)
		u, err := url.Parse(normalizeRedisURL(converted))
		require.NoError(t, err)
		got, _ := u.User.Password()
		assert.Equal(t, password, got)
		assert.Equal(t, "cache:6379", u.Host)
	})
}

func fromConnectionString(s string) (string, error) {
	aliases := dotnet.Aliases()
	i := slices.IndexFunc(aliases, func(a dotnet.Alias) bool { return a.Setting == "DELIBERA_REDIS_URL" })
	return aliases[i].Convert(s)
}
