package live

import (
	"bufio"
	"context"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"delibera/test/rig/apiclient"
	"delibera/test/rig/stack"
	"delibera/test/rig/testenv"
)

// A Node is a process that serves /metrics.
type Node struct {
	process    *testenv.Process
	MetricsURL string
}

// Usage is what a process uses, with sizes in bytes.
type Usage struct {
	// HeapGoal is twice the heap that the last collection found live, and at
	// least 4 MiB. Unlike the heap in use, it does not rise between collections.
	HeapGoal   float64
	Resident   float64
	Goroutines float64
	Files      float64
	CPUSeconds float64
	Viewers    float64
}

// NodeOf waits for a process to say where it serves /metrics.
func NodeOf(process *testenv.Process) Node {
	return Node{process: process, MetricsURL: stack.MetricsURL(process)}
}

// Usage scrapes the node.
func (n Node) Usage(ctx context.Context) (Usage, error) {
	// A compressor would add a megabyte to the heap that is being measured.
	client := apiclient.Client{HTTP: http.DefaultClient}.With("Accept-Encoding", "identity")
	resp, err := client.Open(ctx, http.MethodGet, n.MetricsURL, "")
	if err != nil {
		return Usage{}, err
	}
	defer resp.Body.Close()
	var u Usage
	fields := map[string]*float64{
		"go_memstats_next_gc_bytes": &u.HeapGoal, "process_resident_memory_bytes": &u.Resident, "go_goroutines": &u.Goroutines,
		"process_open_fds": &u.Files, "process_cpu_seconds_total": &u.CPUSeconds, "delibera_viewers": &u.Viewers,
	}
	lines := bufio.NewScanner(resp.Body)
	for lines.Scan() {
		if name, value, _ := strings.Cut(lines.Text(), " "); fields[name] != nil {
			if *fields[name], err = strconv.ParseFloat(value, 64); err != nil {
				return Usage{}, err
			}
		}
	}
	if lines.Err() == nil && u.Resident == 0 {
		return Usage{}, fmt.Errorf("%s gives no resident memory", n.MetricsURL)
	}
	return u, lines.Err()
}

// PeakResident scrapes the node twice a second until stop is closed. A failed
// scrape makes the result NaN, which meets no target.
func (n Node) PeakResident(ctx context.Context, stop <-chan struct{}) float64 {
	var peak float64
	for {
		u, err := n.Usage(ctx)
		if err != nil {
			return math.NaN()
		}
		peak = max(peak, u.Resident)
		select {
		case <-stop:
			return peak
		case <-time.After(time.Second / 2):
		}
	}
}
