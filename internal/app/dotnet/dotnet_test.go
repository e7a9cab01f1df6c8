package dotnet

import (
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTimeSpans(t *testing.T) {
	t.Parallel()
	for in, want := range map[string]string{
		"1.00:00:00": "24h0m0s", "24:00:00": "24h0m0s", "7": "168h0m0s", "01:30": "1h30m0s",
		"00:00:01.5": "1.5s", "2.03:04:05": "51h4m5s", "00:00:00": "0s",
	} {
		converted, err := fromTimeSpan(in)
		require.NoError(t, err, in)
		got, err := time.ParseDuration(converted)
		require.NoError(t, err, in)
		assert.Equal(t, want, got.String(), in)
	}
	for _, in := range []string{"24h", "-1.00:00:00", "00:60:00", "1.5", "999999"} {
		_, err := fromTimeSpan(in)
		assert.Error(t, err, in)
	}
}

func TestNpgsqlStringsBecomeURLsOfTheSameServer(t *testing.T) {
	t.Parallel()
	for raw, password := range map[string]string{
		" postgres://app:p%40ss@db:6432/docs\r\n":                                              "p@ss",
		"Host=db;Port=6432;Database=docs;Username=app;Password=a=b://c":                        "a=b://c",
		"Host=db;Port=6432;Database=docs;Username=app;Password=p@s+s&%41#?":                    "p@s+s&%41#?",
		`server = db:6432; DATABASE=docs; User ID=app; Pwd=it's \ x ; Pooling=true;;`:          `it's \ x`,
		`Host=db;Port=6432;Password="a;""b"" ";Database=docs;Username=app;SSL Mode=VerifyFull`: `a;"b" `,
	} {
		url, err := PostgresURL(raw)
		require.NoError(t, err, raw)
		config, err := pgxpool.ParseConfig(url)
		require.NoError(t, err, raw)
		c := config.ConnConfig
		assert.Equal(t, []string{"db", "docs", "app", password}, []string{c.Host, c.Database, c.User, c.Password})
		assert.EqualValues(t, 6432, c.Port)
	}
}

func TestABadNpgsqlStringIsRefusedWithoutQuotingItsPassword(t *testing.T) {
	t.Parallel()
	for _, raw := range []string{
		"",
		"mysql://app:hunter@db/docs",
		"Host=db;Password=x;hunter=y",
		`Host=db;Password="hunter`,
		"Host=db;Username=app Password=hunter",
		"host=db password=hunter",
		"Database=docs;Password=hunter",
	} {
		_, err := PostgresURL(raw)
		require.Error(t, err, raw)
		assert.NotContains(t, err.Error(), "hunter")
	}
}

func TestTheCollectorIsFoundInAnyLetterCaseUnlessItIsBlank(t *testing.T) {
	upper := strings.ToUpper(otlpEndpoint)
	t.Setenv(otlpEndpoint, " ")
	t.Setenv(upper, "")
	name, url := OTLPEndpoint()
	assert.Empty(t, name+url)

	t.Setenv(upper, " http://collector:4317\r")
	name, url = OTLPEndpoint()
	assert.Equal(t, upper, name)
	assert.Equal(t, "http://collector:4317", url)
}
