//go:build drill

package drill

import (
	"bytes"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
)

// A tap sees all that passes between Redis and some nodes, and can withhold every reply.
type tap struct {
	trigger atomic.Pointer[trigger]
	muted   atomic.Bool
}

// A trigger is fired by the first command that has its word, before Redis gets that command.
type trigger struct {
	word []byte
	fire func()
}

// proxy starts a way to a server that leads through the tap.
func (t *tap) proxy(tb testing.TB, addr string) *toxiproxy.Proxy {
	proxy := newProxy(tb, addr)
	addFilter(tb, proxy, "upstream", t.command)
	addFilter(tb, proxy, "downstream", t.reply)
	return proxy
}

func (t *tap) command(data []byte) []byte {
	if set := t.trigger.Load(); set != nil && bytes.Contains(data, set.word) && t.trigger.CompareAndSwap(set, nil) {
		set.fire()
	}
	return data
}

func (t *tap) reply(data []byte) []byte {
	if t.muted.Load() {
		return nil
	}
	return data
}

// await calls fire just before Redis gets a command that has the word. It reports whether one came in time.
func (t *tap) await(word string, within time.Duration, fire func()) bool {
	fired := make(chan struct{})
	set := &trigger{[]byte(word), func() {
		defer close(fired)
		fire()
	}}
	t.trigger.Store(set)
	select {
	case <-fired:
	case <-time.After(within):
		if t.trigger.CompareAndSwap(set, nil) {
			return false
		}
		<-fired
	}
	return true
}
