package testenv

import (
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience bounds every wait. It is long because only a failing test uses it up.
const Patience = time.Minute

// Until polls, on the caller's goroutine, for a condition that gives no signal
// of its own.
func Until(t testing.TB, what string, done func() bool) {
	t.Helper()
	poll(t, Patience, what, done)
}

func poll(t testing.TB, timeout time.Duration, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(timeout); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s until %s", timeout, what)
		}
	}
}

// Logs collect a program's output, and may be read while they are written.
type Logs struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *Logs) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Logs) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Has reports whether the text has been logged.
func (l *Logs) Has(text string) bool { return strings.Contains(l.String(), text) }

// Tail returns the last 4 KiB.
func (l *Logs) Tail() string {
	const size = 4 << 10
	text := l.String()
	return text[max(0, len(text)-size):]
}
