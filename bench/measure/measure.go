// Package measure runs contenders in interleaved rounds, and reports medians
// and ranges. It imports nothing of the product.
package measure

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// A Series is one figure for each round. It must not be empty.
type Series []float64

// Rounds runs every contender once a round, and returns a series for each. The
// first place rotates, so that none always meets a cold cache or a busy machine.
func Rounds(n int, contenders ...func() float64) []Series {
	all := make([]Series, len(contenders))
	for round := range n {
		for turn := range contenders {
			i := (round + turn) % len(contenders)
			all[i] = append(all[i], contenders[i]())
		}
	}
	return all
}

// Over divides each figure by the other's of the same round, which cancels what
// the machine was doing at the time.
func (s Series) Over(other Series) Series {
	ratios := make(Series, len(s))
	for i := range s {
		ratios[i] = s[i] / other[i]
	}
	return ratios
}

// Quantile is the figure that a share q of the series does not exceed,
// interpolated between its neighbours.
func (s Series) Quantile(q float64) float64 {
	sorted := slices.Sorted(slices.Values(s))
	at := q * float64(len(s)-1)
	low, high := sorted[int(at)], sorted[int(math.Ceil(at))]
	return low + (high-low)*(at-math.Floor(at))
}

// Median is the middle figure.
func (s Series) Median() float64 { return s.Quantile(0.5) }

// Format gives the median with its unit, and the range if there is one.
func (s Series) Format(unit string) string {
	if len(s) == 1 {
		return figure(s[0]) + unit
	}
	return fmt.Sprintf("%s%s (%s to %s)", figure(s.Median()), unit, figure(slices.Min(s)), figure(slices.Max(s)))
}

func figure(f float64) string {
	if math.Abs(f) >= 100 {
		return strconv.FormatFloat(f, 'f', 0, 64)
	}
	return strconv.FormatFloat(f, 'g', 3, 64)
}
