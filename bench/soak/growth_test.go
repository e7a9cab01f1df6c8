package soak

import (
	"context"
	"errors"
	"fmt"
	"time"

	"delibera/bench/live"
	"delibera/bench/measure"
)

const mib = 1 << 20

// A history is one process's usage over the soak.
type history struct {
	name    string
	node    live.Node
	samples []live.Usage
}

func (h *history) sample(ctx context.Context, at time.Duration) error {
	u, err := h.node.Usage(ctx)
	if err != nil {
		return err
	}
	h.samples = append(h.samples, u)
	fmt.Printf("%8s %-6s  heap goal %5.1f MiB  resident %5.1f MiB  goroutines %3.0f  files %3.0f  CPU %.1f s\n",
		at.Round(time.Second), h.name, u.HeapGoal/mib, u.Resident/mib, u.Goroutines, u.Files, u.CPUSeconds)
	return nil
}

// growth compares the medians of the second sixth of the samples and the last.
// The first is left to pools and caches, which fill as the load begins.
func (h *history) growth() error {
	// Slack allows for the work that happens to be in flight at a sample.
	const tolerance = 1.1
	gauges := []struct {
		name  string
		read  func(live.Usage) float64
		slack float64
	}{
		{"heap goal, MiB", func(u live.Usage) float64 { return u.HeapGoal / mib }, 1},
		{"resident, MiB", func(u live.Usage) float64 { return u.Resident / mib }, 1},
		{"goroutines", func(u live.Usage) float64 { return u.Goroutines }, 20},
		{"open files", func(u live.Usage) float64 { return u.Files }, 10},
	}
	sixth := len(h.samples) / 6
	if sixth == 0 {
		return errors.New("too few samples to compare")
	}
	var errs []error
	for _, g := range gauges {
		early, late := median(h.samples[sixth:2*sixth], g.read), median(h.samples[len(h.samples)-sixth:], g.read)
		fmt.Printf("%-6s %-15s early %6.1f  late %6.1f\n", h.name, g.name, early, late)
		if late > early*tolerance+g.slack {
			errs = append(errs, fmt.Errorf("the %s grew: %s, from %.1f to %.1f", h.name, g.name, early, late))
		}
	}
	return errors.Join(errs...)
}

func median(samples []live.Usage, read func(live.Usage) float64) float64 {
	var values measure.Series
	for _, u := range samples {
		values = append(values, read(u))
	}
	return values.Median()
}
