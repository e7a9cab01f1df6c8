package runs

import (
	"context"
	"strconv"
	"sync"
	"time"
)

const (
	// A batch stops growing at either limit, so that it holds Redis for no more
	// than a few milliseconds.
	batchCalls = 64
	batchBytes = 256 << 10
	// batchPatience is the longest that a batch waits for the one ahead, whose
	// connection may have gone silent.
	batchPatience = 20 * time.Millisecond
)

// A batcher joins concurrent calls of one script into one run of it. A call
// that finds nothing in flight goes at once; those that come while it is out
// go together next. It has no goroutine: a batch's first caller sends it.
// A pipeline would save only system calls, since Redis would still start the
// script and change each index once for every call.
type batcher struct {
	mu     sync.Mutex
	newest *batch
}

type batch struct {
	calls []*call
	bytes int
	// sealed is set, under the batcher's mutex, when no more calls may join.
	sealed     bool
	full, done chan struct{}
}

type call struct {
	ctx  context.Context
	args []string
	// reply stays nil if the batch did not settle the call.
	reply reply
	err   error
}

// A sender runs the script once.
type sender func(ctx context.Context, args []string) (reply, error)

// do returns the script's reply to one call. The call is not sent, nor sent
// again, once ctx is done.
func (b *batcher) do(ctx context.Context, args []string, send sender) (reply, error) {
	c := &call{ctx: ctx, args: args}
	mine, ahead, first := b.join(c)
	if first {
		b.lead(mine, ahead, send)
	}
	<-mine.done
	if c.reply == nil && c.err == nil {
		// What failed the batch may have been another caller's doing. Scripts
		// are safe to run twice, so this call finds out for itself.
		settle([]*call{c}, send)
	}
	return c.reply, c.err
}

// join adds a call to the open batch, or opens one behind the batch ahead.
func (b *batcher) join(c *call) (mine, ahead *batch, first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if first = b.newest == nil || b.newest.sealed; first {
		ahead, b.newest = b.newest, &batch{full: make(chan struct{}), done: make(chan struct{})}
	}
	mine = b.newest
	mine.calls = append(mine.calls, c)
	for _, arg := range c.args {
		mine.bytes += len(arg)
	}
	if len(mine.calls) == batchCalls || mine.bytes >= batchBytes {
		mine.sealed = true
		close(mine.full)
	}
	return mine, ahead, first
}

func (b *batcher) lead(mine, ahead *batch, send sender) {
	defer close(mine.done)
	if ahead != nil {
		select {
		case <-ahead.done:
		case <-mine.full:
		case <-time.After(batchPatience):
		}
	}
	b.mu.Lock()
	calls := mine.calls
	mine.sealed, mine.calls = true, nil // the newest batch outlives its callers
	b.mu.Unlock()
	settle(calls, send)
}

// settle sends the calls that are still wanted. An error is kept only if it can
// be put down to one of them.
func settle(calls []*call, send sender) {
	live, size := calls[:0], 0
	for _, c := range calls {
		if c.err = c.ctx.Err(); c.err == nil {
			live, size = append(live, c), size+1+len(c.args)
		}
	}
	if len(live) == 0 {
		return
	}
	args := make([]string, 0, size)
	for _, c := range live {
		args = append(append(args, strconv.Itoa(len(c.args))), c.args...)
	}
	ctx, stop := whileAllWait(live)
	defer stop()
	replies, err := send(ctx, args)
	switch {
	case err == nil:
		for i, c := range live {
			if c.reply = replies.table(i); c.reply == nil {
				c.reply = replies[i : i+1] // a bare word, which costs Redis less than a table
			}
		}
	case len(live) == 1:
		live[0].err = err
	}
}

// whileAllWait returns a context that ends with the first of the calls' own, so
// that the client never redials or retries on behalf of a caller who has left.
func whileAllWait(calls []*call) (context.Context, func()) {
	soonest := calls[0].ctx
	for _, c := range calls[1:] {
		if at, ok := c.ctx.Deadline(); ok {
			if least, ok := soonest.Deadline(); !ok || at.Before(least) {
				soonest = c.ctx
			}
		}
	}
	ctx, cancel := context.WithCancel(soonest)
	stops := make([]func() bool, len(calls))
	for i, c := range calls {
		stops[i] = context.AfterFunc(c.ctx, cancel)
	}
	return ctx, func() {
		for _, stop := range stops {
			stop()
		}
		cancel()
	}
}
