package permits

import (
	"fmt"
	"strings"
	"sync"
)

// A state is where a ticket stands, in the words that sync.lua reads.
type state string

const (
	fresh    state = "new" // Redis may not have it yet
	queued   state = "queued"
	held     state = "held"
	released state = "released" // Redis may still have it
)

// A ticket is one wish for a permit.
type ticket struct {
	name    string
	state   state
	granted chan struct{} // closed when it is held
	delayed chan struct{} // holds a token once it is known to have to wait
}

// A change is a ticket's state as it was sent to Redis.
type change struct {
	name  string
	state state
}

// A book is one worker's tickets for one provider. It is the truth about them:
// whatever Redis loses is written again from here.
type book struct {
	owner string
	// stirred holds a token when there is a reason to sync.
	stirred chan struct{}

	mu      sync.Mutex
	issued  int
	tickets map[string]*ticket
	unsent  map[string]*ticket // the fresh and the released
}

func newBook(owner string) *book {
	return &book{owner: owner, stirred: make(chan struct{}, 1), tickets: map[string]*ticket{}, unsent: map[string]*ticket{}}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (b *book) open(order string) *ticket {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.issued++
	t := &ticket{
		name:    fmt.Sprintf("%s %s %09d", strings.Join(strings.Fields(order), "_"), b.owner, b.issued),
		state:   fresh,
		granted: make(chan struct{}),
		delayed: make(chan struct{}, 1),
	}
	b.tickets[t.name], b.unsent[t.name] = t, t
	signal(b.stirred)
	return t
}

func (b *book) release(t *ticket) {
	b.mu.Lock()
	defer b.mu.Unlock()
	t.state, b.unsent[t.name] = released, t
	signal(b.stirred)
}

func (b *book) empty() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.tickets) == 0
}

// changes lists what Redis has not confirmed or, to renew them, all tickets.
// So a long queue is sent a few times in a lease, and not with every call.
func (b *book) changes(all bool) []change {
	b.mu.Lock()
	defer b.mu.Unlock()
	tickets := b.unsent
	if all {
		tickets = b.tickets
	}
	changes := make([]change, 0, len(tickets))
	for _, t := range tickets {
		changes = append(changes, change{t.name, t.state})
	}
	return changes
}

// settle notes that Redis took the changes and named the tickets that hold a
// permit. It reports whether any of those sent has begun to wait.
func (b *book) settle(sent []change, holders []string) (waiting bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, name := range holders {
		if t, ok := b.tickets[name]; ok && (t.state == fresh || t.state == queued) {
			t.state = held
			delete(b.unsent, name)
			close(t.granted)
		}
	}
	for _, c := range sent {
		// A ticket released since it was sent stays for the next sync.
		switch t := b.tickets[c.name]; {
		case c.state == released:
			delete(b.tickets, c.name)
			delete(b.unsent, c.name)
		case t.state == fresh:
			t.state, waiting = queued, true
			delete(b.unsent, c.name)
			signal(t.delayed)
		}
	}
	return waiting
}

// delay tells the fresh tickets that Redis did not answer.
func (b *book) delay() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, t := range b.unsent {
		signal(t.delayed)
	}
}
