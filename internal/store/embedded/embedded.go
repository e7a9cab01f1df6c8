// Package embedded runs a Redis inside the process, for trying the product with
// nothing installed. Nothing in it survives exit. It imports nothing of this module.
package embedded

import (
	"fmt"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
)

// Start starts a server on a free loopback port. Stop ends it and discards its data.
func Start() (url string, stop func(), err error) {
	server, err := miniredis.Run()
	if err != nil {
		return "", nil, fmt.Errorf("start embedded redis: %w", err)
	}
	done := make(chan struct{})
	var clock sync.WaitGroup
	clock.Go(func() { expireKeys(server, done) })
	return "redis://" + server.Addr(), func() {
		close(done)
		clock.Wait()
		server.Close()
	}, nil
}

// expireKeys moves miniredis's TTLs, which do not follow the clock by themselves.
func expireKeys(server *miniredis.Miniredis, done <-chan struct{}) {
	ticks := time.Tick(250 * time.Millisecond)
	for last := time.Now(); ; {
		select {
		case <-done:
			return
		case now := <-ticks:
			server.FastForward(now.Sub(last))
			last = now
		}
	}
}
