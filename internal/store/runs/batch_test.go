package runs

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

// A wire stands for Redis. It keeps each batch until it is told how to end it,
// and answers a call with its own argument.
type wire struct {
	batcher
	outcome chan error
	callers sync.WaitGroup

	notes sync.Mutex
	sent  [][]string
	got   map[string]error
}

func onWire(t *testing.T, test func(*testing.T, *wire)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w := &wire{outcome: make(chan error), got: map[string]error{}}
		test(t, w)
	})
}

func (w *wire) send(ctx context.Context, args []string) (replies reply, err error) {
	var names []string
	for pair := range slices.Chunk(args, 2) {
		names, replies = append(names, pair[1]), append(replies, []any{pair[1]})
	}
	w.notes.Lock()
	w.sent = append(w.sent, names)
	w.notes.Unlock()
	select {
	case err = <-w.outcome:
	case <-ctx.Done():
		err = ctx.Err()
	}
	return replies, err
}

func (w *wire) call(ctx context.Context, names ...string) {
	for _, name := range names {
		w.callers.Go(func() {
			r, err := w.do(ctx, []string{name}, w.send)
			if err == nil && r.text(0) != name {
				err = errors.New("got the reply for " + r.text(0))
			}
			w.notes.Lock()
			defer w.notes.Unlock()
			w.got[name] = err
		})
		synctest.Wait()
	}
}

func (w *wire) answer(err error) {
	w.outcome <- err
	synctest.Wait()
}

// finish answers all that is left.
func (w *wire) finish() {
	close(w.outcome)
	w.callers.Wait()
}

func TestCallsThatComeWhileOneIsOutGoTogether(t *testing.T) {
	onWire(t, func(t *testing.T, w *wire) {
		began := time.Now()
		w.call(t.Context(), "a", "b", "c")
		w.finish()
		assert.Equal(t, [][]string{{"a"}, {"b", "c"}}, w.sent)
		assert.Equal(t, map[string]error{"a": nil, "b": nil, "c": nil}, w.got)
		assert.Zero(t, time.Since(began), "no call waits for company")
	})
}

func TestACallCancelledWhileItWaitsIsNeverSent(t *testing.T) {
	onWire(t, func(t *testing.T, w *wire) {
		ctx, cancel := context.WithCancel(t.Context())
		w.call(t.Context(), "a")
		w.call(ctx, "leads")
		w.call(t.Context(), "b")
		w.call(ctx, "follows")
		cancel()
		w.finish()
		assert.Equal(t, [][]string{{"a"}, {"b"}}, w.sent)
		assert.Equal(t, map[string]error{"a": nil, "b": nil, "leads": context.Canceled, "follows": context.Canceled}, w.got)
	})
}

func TestACallerWhoLeavesIsNotRetriedAndFailsNobodyElse(t *testing.T) {
	for want, leave := range map[error]func(context.CancelFunc){
		context.Canceled:         func(cancel context.CancelFunc) { cancel() },
		context.DeadlineExceeded: func(context.CancelFunc) { time.Sleep(time.Second) },
	} {
		t.Run(want.Error(), func(t *testing.T) {
			onWire(t, func(t *testing.T, w *wire) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				defer cancel()
				w.call(t.Context(), "a", "stays")
				w.call(ctx, "leaves")
				w.answer(nil)
				leave(cancel)
				synctest.Wait()
				w.finish()
				assert.Equal(t, [][]string{{"a"}, {"stays", "leaves"}, {"stays"}}, w.sent)
				assert.Equal(t, map[string]error{"a": nil, "stays": nil, "leaves": want}, w.got)
			})
		})
	}
}

func TestASilentConnectionHoldsUpOnlyItsOwnBatch(t *testing.T) {
	onWire(t, func(t *testing.T, w *wire) {
		w.call(t.Context(), "a", "b")
		time.Sleep(batchMaxWait)
		synctest.Wait()
		assert.Equal(t, [][]string{{"a"}, {"b"}}, w.sent)
		w.finish()
	})
}

func TestAFullBatchGoesAtOnce(t *testing.T) {
	onWire(t, func(t *testing.T, w *wire) {
		for i := range 1 + batchCalls {
			w.call(t.Context(), strconv.Itoa(i))
		}
		w.call(t.Context(), strings.Repeat("x", batchBytes))
		if assert.Len(t, w.sent, 3) {
			assert.Len(t, w.sent[1], batchCalls)
		}
		w.finish()
	})
}
