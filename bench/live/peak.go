package live

import (
	"fmt"
	"os"
	"strings"
)

// HighWater is the most bytes that the process has ever had resident, as Linux counts them. Unlike
// a scrape, it misses no short peak.
func (n Node) HighWater() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", n.process.ID()))
	if err != nil {
		return 0, err
	}
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, err = fmt.Sscan(line, &kib)
	return kib * 1024, err
}
