package modelstep

import (
	"context"
	"fmt"
	"sync"

	"delibera/internal/llm"
)

// A Budget keeps concurrent steps within a number of tokens. Each attempt reserves the most that it
// can take, and gives back what it was not billed.
//
// Part of a budget is set aside for the first attempts of the steps that were planned. Everything else
// comes out of the spare tokens: retries, steps that nobody planned, and room to think.
type Budget struct {
	total int

	mu    sync.Mutex
	spare int // below zero if a provider has billed more than was reserved
	// shares are set aside for the steps that name them, and later for steps under a later budget.
	shares   map[Share]int
	later    int
	inFlight int
	// changed is closed and replaced whenever tokens may have come back.
	changed chan struct{}
}

// A Share names the tokens that are set aside for some steps.
type Share string

// NewBudget returns what is left of a total after the tokens that are spent. It takes over shares.
func NewBudget(total, spent int, shares map[Share]int, later int) *Budget {
	b := &Budget{total: total, shares: shares, later: later, changed: make(chan struct{})}
	b.spare = total - spent - b.setAside()
	return b
}

// Release makes the rest of a share spare, once its steps are over.
func (b *Budget) Release(share Share) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.giveBack(b.shares[share])
	delete(b.shares, share)
}

func (b *Budget) setAside() int {
	tokens := b.later
	for _, share := range b.shares {
		tokens += share
	}
	return tokens
}

func (b *Budget) giveBack(tokens int) {
	b.spare += tokens
	close(b.changed)
	b.changed = make(chan struct{})
}

// An account is one step's part in a budget. Only the step's goroutine uses it.
type account struct {
	budget *Budget
	share  Share
	// drawn is what the step has taken from its share, which it does once, and billed is what its
	// attempts have cost, those of earlier workers included.
	drawn, billed int
	// reserved is for the attempt in flight, and 0 between attempts.
	reserved int
}

// allowance is the tokens that were set aside for the step, and that it has not spent.
func (a *account) allowance() int { return max(0, a.drawn-a.billed) }

// An overBudgetError is an attempt that the budget cannot pay for.
type overBudgetError struct{ total, need int }

func (e overBudgetError) Error() string {
	return fmt.Sprintf("the budget of %d tokens cannot spare the %d that a call may take", e.total, e.need)
}

// reserve is [llm.Call.Reserve]. If the tokens are short it waits for the attempts in flight, since most
// take far less than they reserve.
func (a *account) reserve(ctx context.Context, least, most int) (int, error) {
	a.settle(llm.Usage{}) // an attempt that met an outage is not reported
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if a.drawn == 0 && b.shares[a.share] > 0 {
		a.drawn = min(least, b.shares[a.share])
		b.shares[a.share] -= a.drawn
		b.spare += a.drawn - a.allowance()
	}
	for least > a.allowance()+max(0, b.spare) {
		if b.inFlight == 0 {
			return 0, overBudgetError{b.total, least}
		}
		if err := b.awaitChange(ctx); err != nil {
			return 0, err
		}
	}
	// Spare tokens are divided in proportion to cost, so that the steps to come have room to think too.
	surplus := a.allowance() + max(0, b.spare) - least
	extra := min(float64(most-least), float64(surplus)*float64(least)/float64(least+b.setAside()))
	a.reserved = least + int(extra)
	b.spare -= a.reserved - a.allowance()
	b.inFlight++
	return a.reserved, nil
}

// awaitChange is called with the lock held, and lets go of it while it waits.
func (b *Budget) awaitChange(ctx context.Context) error {
	changed := b.changed
	b.mu.Unlock()
	defer b.mu.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// settle ends the attempt in flight, if there is one.
func (a *account) settle(usage llm.Usage) {
	if a.reserved == 0 {
		return
	}
	billed := usage.InputTokens + usage.OutputTokens
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.billed += billed
	a.budget.inFlight--
	a.budget.giveBack(a.reserved - billed - a.allowance())
	a.reserved = 0
}

// close gives back what the step has left of its share.
func (a *account) close() {
	if a.drawn > 0 {
		a.budget.mu.Lock()
		defer a.budget.mu.Unlock()
		a.budget.giveBack(a.allowance())
	}
}
