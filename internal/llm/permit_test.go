package llm_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
)

// A turnstile grants each permit after the same wait.
type turnstile struct {
	wait    time.Duration
	granted []string
	held    []time.Duration // for how long, once released
}

func (s *turnstile) Acquire(ctx context.Context, provider, tenant, order string, waiting func()) (func(), error) {
	if s.wait > 0 {
		waiting()
		select {
		case <-time.After(s.wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	s.granted = append(s.granted, provider+" "+tenant+" "+order)
	since := time.Now()
	return func() { s.held = append(s.held, time.Since(since)) }, nil
}

func TestEachAttemptHasItsOwnPermitAndABackoffHasNone(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f, permits := newFixture(t, fails(429), fails(402)).withFallback(says(vote)), &turnstile{}
		f.policy.Permits, f.call.Tenant, f.call.Order = permits, "acme", "run1"
		_, err := f.ask(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []string{"main acme run1", "main acme run1", "spare acme run1"}, permits.granted)
		assert.Equal(t, []time.Duration{0, 0, 2 * latency}, permits.held)
		assert.NotContains(t, f.waits, "waiting for a permit")
	})
}

func TestWaitForAPermitIsShownAndIsNoPartOfTheTimeout(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, fails(429), says(vote))
		f.policy.Permits = &turnstile{wait: time.Hour}
		_, err := f.ask(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []string{"waiting for a permit", "", "backing off: HTTP 429: no", ""}, f.waits[:4])
	})
}

func TestHaltEndsTheWaitForAPermit(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, says(vote))
		f.policy.Permits = &turnstile{wait: time.Hour}
		cause := f.haltAfter(time.Minute)
		_, err := f.ask(t.Context())
		require.ErrorIs(t, err, cause)
		assert.Empty(t, f.main.requests)
		assert.Equal(t, []string{"waiting for a permit", ""}, f.waits)
	})
}

func TestPanicGivesThePermitBack(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f, permits := newFixture(t, says(vote)), &turnstile{}
		f.policy = llm.Policy{Timeout: callTimeout, Permits: permits}
		f.call.Accept = func(string) error { panic("a bug") }
		require.Panics(t, func() { _, _ = f.ask(t.Context()) })
		assert.Len(t, permits.held, 1)
	})
}

// A meter lets each request go after the same wait.
type meter struct {
	wait              time.Duration
	reserved, settled []int
}

func (m *meter) Reserve(ctx context.Context, _ string, tokens int, waiting func()) (func(int), error) {
	if _, err := (&turnstile{wait: m.wait}).Acquire(ctx, "", "", "", waiting); err != nil {
		return nil, err
	}
	m.reserved = append(m.reserved, tokens)
	return func(took int) { m.settled = append(m.settled, took) }, nil
}

func TestEachAttemptWaitsForTheRateAndIsSettledToItsBill(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f, rates := newFixture(t, fails(500), says(vote)), &meter{wait: time.Hour}
		f.policy.Rates, f.call.Model.ThinkingTokens = rates, 5000
		_, err := f.ask(t.Context())
		require.NoError(t, err)
		estimate := f.call.Prompt.Tokens() + f.call.Model.MaxOutputTokens
		assert.Equal(t, []int{estimate, estimate}, rates.reserved)
		assert.Equal(t, []int{0, 1100}, rates.settled)
		assert.Equal(t, []string{"waiting for the rate limit", ""}, f.waits[:2])
	})
}

func TestHaltEndsTheWaitForTheRateAndGivesThePermitBack(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f, permits := newFixture(t, says(vote)), &turnstile{}
		f.policy.Permits, f.policy.Rates = permits, &meter{wait: time.Hour}
		cause := f.haltAfter(time.Minute)
		_, err := f.ask(t.Context())
		require.ErrorIs(t, err, cause)
		assert.Empty(t, f.main.requests)
		assert.Len(t, permits.held, 1)
	})
}
