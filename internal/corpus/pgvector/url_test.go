package pgvector

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAURLIsReadWithEscapesAndPadding(t *testing.T) {
	t.Parallel()
	const padded = " PostgreSQL://app:pass@db:6432/docs\r\n"
	for raw, password := range map[string]string{"postgres://app:p%40ss@db:6432/docs": "p@ss", padded: "pass"} {
		config, err := parse(raw)
		require.NoError(t, err, raw)
		c := config.ConnConfig
		assert.Equal(t, []string{"db", "docs", "app", password}, []string{c.Host, c.Database, c.User, c.Password})
		assert.EqualValues(t, 6432, c.Port)
	}
}

func TestABadURLIsRefusedWithoutQuotingItsPassword(t *testing.T) {
	t.Parallel()
	for _, raw := range []string{
		"",
		"mysql://app:hunter@db/docs",
		"postgres://app:hunter@db:port/docs",
		"postgres://app:12/hunter@db/docs",
		"postgres://app:x@hunter@db/docs",
		"postgres://db/docs?password=hunter&sslmode=maybe",
	} {
		_, err := parse(raw)
		require.Error(t, err, raw)
		assert.NotContains(t, err.Error(), "hunter")
	}
}
