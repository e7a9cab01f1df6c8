package measure_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/bench/measure"
)

func TestContendersTakeTurnsAtGoingFirst(t *testing.T) {
	var calls float64
	next := func() float64 { calls++; return calls }
	assert.Equal(t, []measure.Series{{1, 4, 5}, {2, 3, 6}}, measure.Rounds(3, next, next))
}

func TestATargetIsJudgedByTheMedianOfSameRoundRatios(t *testing.T) {
	ratios := measure.Series{10, 40, 9}.Over(measure.Series{5, 10, 9})
	var table measure.Table
	table.Add("floor", ratios, "×", measure.AtLeast(2))
	table.Add("ceiling", ratios, "×", measure.AtMost(1.5))
	var out strings.Builder
	require.NoError(t, table.Print(&out))
	assert.Regexp(t, `floor +\| 2× \(1 to 4\) +\| ≥ 2× +\| met +\|\n\| ceiling .* MISSED \|\n`, out.String())
}
