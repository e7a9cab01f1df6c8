package measure

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// A Target bounds the median of a series. The zero Target asks for nothing.
type Target struct {
	bound   float64
	ceiling bool
}

// AtLeast is a target that higher figures meet.
func AtLeast(bound float64) Target { return Target{bound: bound} }

// AtMost is a target that lower figures meet.
func AtMost(bound float64) Target { return Target{bound: bound, ceiling: true} }

func (t Target) judge(median float64, unit string) (target, verdict string) {
	if t == (Target{}) {
		return "", ""
	}
	sign, met := "≥ ", median >= t.bound
	if t.ceiling {
		sign, met = "≤ ", median <= t.bound
	}
	verdict = "MISSED"
	if met {
		verdict = "met"
	}
	return sign + figure(t.bound) + unit, verdict
}

// A Table collects results. Its zero value is ready to use.
type Table struct{ rows []string }

// Add records a result and its target. The unit follows each figure as it is
// written, as in "×" or " ms".
func (t *Table) Add(name string, result Series, unit string, target Target) {
	wanted, verdict := target.judge(result.Median(), unit)
	t.rows = append(t.rows, row(name, result.Format(unit), wanted, verdict))
}

// Note records a figure that has no target, under the last one that has.
func (t *Table) Note(name string, result Series, unit string) {
	t.Add("· "+name, result, unit, Target{})
}

// Print writes the table as Markdown, unless it is empty.
func (t *Table) Print(out io.Writer) error {
	if len(t.rows) == 0 {
		return nil
	}
	w := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	head := []string{"", row("Measure", "Median (range)", "Target", ""), row("---", "---", "---", "---")}
	fmt.Fprintln(w, strings.Join(append(head, t.rows...), "\n"))
	return w.Flush()
}

func row(cells ...string) string { return "| " + strings.Join(cells, "\t| ") + "\t|" }
