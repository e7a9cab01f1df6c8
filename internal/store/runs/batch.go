package runs

import (
	"context"
	"strconv"
	"sync"
	"time"
)

const (
	// A batch stops growing at either limit, so that it blocks Redis for no more than a few
	// milliseconds.
	batchCalls = 64
	batchBytes = 256 << 10
	// batchMaxWait is the longest that a batch waits for the one ahead, whose
	// connection may have gone silent.
	batchMaxWait = 20 * time.Millisecond
)

// A batcher joins concurrent calls of one script into one run of it. A call is sent at once if
// no batch is in flight, and calls that arrive meanwhile form the next batch. The batcher has
// no goroutine of its own: a batch's first caller sends it.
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
	// reply and err both stay nil if the whole batch failed.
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
		b.sendInTurn(mine, ahead, send)
	}
	<-mine.done
	if c.reply == nil && c.err == nil {
		// Another caller's arguments or context may have failed the batch. Scripts are safe to run
		// twice, so this call is repeated alone.
		sendCalls([]*call{c}, send)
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

func (b *batcher) sendInTurn(mine, ahead *batch, send sender) {
	defer close(mine.done)
	if ahead != nil {
		select {
		case <-ahead.done:
		case <-mine.full:
		case <-time.After(batchMaxWait):
		}
	}
	b.mu.Lock()
	calls := mine.calls
	mine.sealed, mine.calls = true, nil // the batcher keeps this batch, and should not keep its arguments
	b.mu.Unlock()
	sendCalls(calls, send)
}

// sendCalls sends the calls whose contexts are not done. An error is recorded only for a
// single call, because in a batch it is not known whose fault it is.
func sendCalls(calls []*call, send sender) {
	live, size := calls[:0], 0
	for _, c := range calls {
		c.err = c.ctx.Err()
		if c.err == nil {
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
	ctx, stop := sharedContext(live)
	defer stop()
	replies, err := send(ctx, args)
	switch {
	case err == nil:
		for i, c := range live {
			c.reply = replies.table(i)
			if c.reply == nil {
				c.reply = replies[i : i+1] // a bare word, which costs Redis less than a table
			}
		}
	case len(live) == 1:
		live[0].err = err
	}
}

// sharedContext returns a context that ends as soon as any call's context does, so that the
// client never redials or retries for a caller who has left.
func sharedContext(calls []*call) (context.Context, func()) {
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
