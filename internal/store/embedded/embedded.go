// Package embedded runs a Redis inside the process, for trying the product with
// nothing installed. Nothing in it survives exit. It imports nothing of this module.
package embedded

import (
	"fmt"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
)

// A Redis is a running in-process server, listening on loopback.
type Redis struct {
	server *miniredis.Miniredis
	stop   chan struct{}
	clock  sync.WaitGroup
}

// Start starts a server on a free port.
func Start() (*Redis, error) {
	server, err := miniredis.Run()
	if err != nil {
		return nil, fmt.Errorf("start embedded redis: %w", err)
	}
	r := &Redis{server: server, stop: make(chan struct{})}
	r.clock.Go(r.expireKeys)
	return r, nil
}

// Addr is the host and port, for redis-cli.
func (r *Redis) Addr() string { return r.server.Addr() }

// URL is the address as the store takes it.
func (r *Redis) URL() string { return "redis://" + r.Addr() }

// Close stops the server and discards its data.
func (r *Redis) Close() {
	close(r.stop)
	r.clock.Wait()
	r.server.Close()
}

// expireKeys moves miniredis's TTLs, which do not follow the clock by themselves.
func (r *Redis) expireKeys() {
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	for last := time.Now(); ; {
		select {
		case <-r.stop:
			return
		case now := <-ticker.C:
			r.server.FastForward(now.Sub(last))
			last = now
		}
	}
}
