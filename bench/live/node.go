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

	"delibera/test/rig/stack"
)

// A Node is a process that serves /metrics.
type Node struct {
	process *stack.Process
	// URL is the scheme and host of /metrics.
	URL string
}

// Usage is what a process holds, with sizes in bytes.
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

// NodeOf waits for a process to say where it serves /metrics, and kills it if it
// does not.
func NodeOf(ctx context.Context, process *stack.Process) (Node, error) {
	match, err := process.Await(ctx, `"probes and metrics listening".*"(http://[^/"]+)`)
	if err != nil {
		process.Kill()
		return Node{}, err
	}
	return Node{process: process, URL: match[1]}, nil
}

// Usage scrapes the node.
func (n Node) Usage(ctx context.Context) (Usage, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, n.URL+"/metrics", nil)
	if err != nil {
		return Usage{}, err
	}
	req.Header.Set("Accept-Encoding", "identity") // a compressor would add a megabyte to the heap being measured
	resp, err := http.DefaultClient.Do(req)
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
		return Usage{}, fmt.Errorf("%s/metrics gives no resident memory", n.URL)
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
