package inflight

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

const (
	mib = 1 << 20
	// testBudget lets the node work on three bodies of a mebibyte, and a tenant on two.
	testBudget = 36 * mib
)

func open(t *testing.T, b *Budget, tenant run.Tenant) *Share {
	_, share := b.Open(t.Context(), tenant)
	return share
}

func reserved(t *testing.T, b *Budget, tenant run.Tenant, size int64) *Share {
	t.Helper()
	share := open(t, b, tenant)
	require.NoError(t, share.Reserve(t.Context(), size))
	return share
}

// A client sends a body through a pipe, which honours a read deadline as a connection does.
type client struct {
	http.ResponseWriter
	in       *io.PipeReader
	deadline *time.Timer
}

func (c *client) SetReadDeadline(at time.Time) error {
	if c.deadline != nil {
		c.deadline.Stop()
	}
	if !at.IsZero() {
		c.deadline = time.AfterFunc(time.Until(at), func() { _ = c.in.Close() })
	}
	return nil
}

func (c *client) Read(p []byte) (int, error) {
	n, err := c.in.Read(p)
	if errors.Is(err, io.ErrClosedPipe) {
		err = os.ErrDeadlineExceeded
	}
	return n, err
}

// post declares a length, or -1 for none, and sends some bytes. If they are too few, it then stalls until the test ends.
func post(t *testing.T, share *Share, declared int64, sent int) ([]byte, error) {
	in, out := io.Pipe()
	go func() {
		_, _ = out.Write(bytes.Repeat([]byte("x"), sent))
		if int64(sent) < declared {
			<-t.Context().Done()
		}
		_ = out.Close()
	}()
	defer in.Close()
	c := &client{ResponseWriter: httptest.NewRecorder(), in: in}
	req := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", c)
	req.ContentLength = declared
	return share.Read(c, req, 8*mib)
}

func requireStatus(t *testing.T, status int, err error) {
	t.Helper()
	problem, ok := errors.AsType[*api.Problem](err)
	require.True(t, ok, "%v", err)
	require.Equal(t, status, problem.Status)
}

func TestABurstIsServedInTurnAndLeavesNothingHeld(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(testBudget)
		var atOnce atomic.Int64
		var requests sync.WaitGroup
		// Together they overfill the buffer pool, so some must wait with half a body.
		for range 32 {
			requests.Go(func() {
				share := open(t, b, "a")
				defer share.Release()
				body, err := post(t, share, mib, mib)
				assert.NoError(t, err)
				assert.Len(t, body, mib)
				assert.LessOrEqual(t, atOnce.Add(1), int64(2))
				time.Sleep(100 * time.Millisecond)
				atOnce.Add(-1)
			})
		}
		requests.Wait()
		assert.Empty(t, b.buffers.tenants)
		assert.Empty(t, b.work.tenants)
	})
}

func TestAFullNodeRefusesLargeBodiesAndServesSmallOnes(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(testBudget)
		reserved(t, b, "a", 2*mib)
		reserved(t, b, "b", mib)
		for _, declared := range []int64{mib, -1} {
			_, err := post(t, open(t, b, "c"), declared, mib)
			requireStatus(t, http.StatusServiceUnavailable, err)
		}
		began := time.Now()
		body, err := post(t, open(t, b, "a"), -1, SmallBytes)
		require.NoError(t, err)
		assert.Len(t, body, SmallBytes)
		assert.Zero(t, time.Since(began))
	})
}

func TestOneTenantLeavesRoomForAnother(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(testBudget)
		reserved(t, b, "greedy", 32*mib)
		var waiting sync.WaitGroup
		for range 10 {
			waiting.Go(func() { assert.Error(t, open(t, b, "greedy").Reserve(t.Context(), mib)) })
		}
		synctest.Wait()
		began := time.Now()
		reserved(t, b, "other", mib)
		assert.Zero(t, time.Since(began))
		waiting.Wait()
	})
}

func TestBodiesThatStallLockNobodyOut(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		sent  int
		after time.Duration
	}{
		"having sent little":           {1000, 0},
		"having overfilled the buffer": {mib, maxWait + Hurry},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := NewBudget(testBudget)
				for i := range 40 {
					go func() {
						share := open(t, b, []run.Tenant{"a", "b"}[i%2])
						defer share.Release()
						_, _ = post(t, share, 8*mib, tc.sent)
					}()
					synctest.Wait()
				}
				time.Sleep(tc.after)
				_, err := post(t, open(t, b, "a"), mib, mib)
				require.NoError(t, err)
			})
		})
	}
}

func TestAReplyLeavesTheWorkPoolIfTheBufferPoolHasRoom(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(testBudget)
		require.True(t, reserved(t, b, "a", 2*mib).BeginReply())
		require.False(t, reserved(t, b, "a", 2*mib).BeginReply())
		requireStatus(t, http.StatusServiceUnavailable, open(t, b, "a").Reserve(t.Context(), mib))
	})
}

func TestABodyOverTheLimitIsRefusedWhetherDeclaredOrNot(t *testing.T) {
	t.Parallel()
	for _, declared := range []int64{8*mib + 1, -1} {
		_, err := post(t, open(t, NewBudget(testBudget), "a"), declared, 8*mib+1)
		requireStatus(t, http.StatusRequestEntityTooLarge, err)
	}
}

func TestARequestThatUnpacksCountsForItsNewSize(t *testing.T) {
	t.Parallel()
	b := NewBudget(testBudget)
	first, second := reserved(t, b, "acme", mib/2), reserved(t, b, "acme", mib/2)

	require.NoError(t, first.Grow(t.Context(), mib))
	require.Error(t, second.Grow(t.Context(), 2*mib))
	first.Release()
	require.NoError(t, second.Grow(t.Context(), 2*mib))
}
