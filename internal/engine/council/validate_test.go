package council_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
)

func TestAFlawNamesItsField(t *testing.T) {
	t.Parallel()
	require.Empty(t, seated(council.Weighted, 0.1, council.MaxWeight).Flaws())
	for _, tc := range []struct {
		name, field string
		spoil       func(*council.Council)
	}{
		{"no seats", "members", func(c *council.Council) { c.Seats = nil }},
		{"too many seats", "members", func(c *council.Council) { c.Seats = make([]council.Seat, council.MaxSeats+1) }},
		{"a blank role", "members[1].role", func(c *council.Council) { c.Seats[1].Role = " " }},
		{"a role repeated in another case", "members[1].role", func(c *council.Council) { c.Seats[1].Role = "SEAT0" }},
		{"the chairman's role", "members[0].role", func(c *council.Council) { c.Seats[0].Role = "chairman" }},
		{"a role of two lines", "members[0].role", func(c *council.Council) { c.Seats[0].Role = "a\nb" }},
		{"a long role", "members[0].role", func(c *council.Council) { c.Seats[0].Role = council.Role(strings.Repeat("é", 201)) }},
		{"no weight", "members[1].weight", func(c *council.Council) { c.Seats[1].Weight = 0 }},
		{"a weight that is no number", "members[1].weight", func(c *council.Council) { c.Seats[1].Weight = math.NaN() }},
		{"one outcome", "outcomes", func(c *council.Council) { c.Outcomes = c.Outcomes[2:3] }},
		{"nowhere to hold", "outcomes", func(c *council.Council) { c.Outcomes = c.Outcomes[:2] }},
		{"a repeated outcome", "outcomes[1].name", func(c *council.Council) { c.Outcomes[1].Name = "merge" }},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			c := seated(council.Weighted, 1, 1)
			tc.spoil(&c)

			flaws := c.Flaws()

			require.Len(t, flaws, 1)
			assert.Equal(t, tc.field, flaws[0].Field)
		})
	}
}

func TestNamesAreReadAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"CritiqueDebate", "critique", " CRITIQUE\r\n"} {
		strategy, err := council.ParseStrategy(text)
		require.NoError(t, err)
		assert.Equal(t, council.Critique, strategy)
	}
	method, err := council.ParseMethod("borda")
	require.NoError(t, err)
	assert.Equal(t, council.Borda, method)

	_, err = council.ParseMethod("plurality")
	assert.ErrorContains(t, err, "Majority, BordaCount, Weighted")
}
