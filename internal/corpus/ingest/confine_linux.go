package ingest

import (
	"fmt"
	"os"
	"syscall"
)

// confine has the kernel refuse one huge allocation, which would stall [watch]
// until all of it was in use. The limit is on growth, because the runtime
// starts with much address space that it never touches.
func confine() {
	const growth = 1 << 30
	var pages uint64
	status, _ := os.ReadFile("/proc/self/statm") // without it, only watch guards
	if _, err := fmt.Sscan(string(status), &pages); err == nil {
		limit := pages*uint64(os.Getpagesize()) + growth
		_ = syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: limit, Max: limit}) // fails if it is lower already
	}
}
