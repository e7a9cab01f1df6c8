package run

import (
	"context"
	"math/rand/v2"
	"time"
)

// A Backoff paces a loop that keeps finding the store unavailable. Its zero
// value is ready to use.
type Backoff struct{ failures int }

// Next is how long to wait after one more failure: from 50 ms to a second,
// with jitter so that processes do not return in step.
func (b *Backoff) Next() time.Duration {
	const first, ceiling = 50 * time.Millisecond, time.Second
	limit := min(first<<min(b.failures, 8), ceiling)
	b.failures++
	return limit/2 + rand.N(limit/2)
}

// Wait waits for [Backoff.Next], and reports whether ctx is still live.
func (b *Backoff) Wait(ctx context.Context) bool {
	select {
	case <-time.After(b.Next()):
		return true
	case <-ctx.Done():
		return false
	}
}

// First reports whether nothing has failed since the last Reset, so that an
// outage is logged once.
func (b *Backoff) First() bool { return b.failures == 0 }

// Reset notes a success.
func (b *Backoff) Reset() { b.failures = 0 }

// Wake tells a loop to look for work, and never blocks. The channel has room for one value,
// so wake-ups that the loop has not yet seen count as one.
func Wake(loop chan<- struct{}) {
	select {
	case loop <- struct{}{}:
	default:
	}
}
