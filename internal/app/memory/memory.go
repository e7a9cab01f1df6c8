// Package memory finds how much memory the process may use, and divides it among the things that
// grow with users' input. It imports nothing of this module.
package memory

import (
	"errors"
	"math"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// A Limit is the bytes that a process plans to stay within. An API node's shares add up to three
// quarters of it, and so do a worker's. The rest is for small requests and runs, and for garbage.
type Limit int64

// Assumed is the limit of a process that has been given none.
const Assumed Limit = 2 << 30

// Adopt sets the Go runtime's memory limit to 90% of the container's, unless GOMEMLIMIT has set it,
// and returns it. With neither it leaves the runtime alone, and returns [Assumed] or half of the
// machine's memory, whichever is less. The limit is usable even with an error.
func Adopt() (Limit, error) { return adopt(memlimit.FromCgroup, memlimit.FromSystem) }

func adopt(container, machine memlimit.Provider) (Limit, error) {
	limit, err := memlimit.Set(memlimit.WithProvider(container))
	if errors.Is(err, memlimit.ErrCgroupsNotSupported) || errors.Is(err, memlimit.ErrNoCgroup) {
		err = nil
	}
	if limit != math.MaxInt64 {
		return Limit(limit), err
	}
	if total, unknown := machine(); unknown == nil {
		return min(Assumed, Limit(total/2)), err
	}
	return Assumed, err
}

// Corpora is the share for the copies of corpora that searches read.
func (l Limit) Corpora() int64 { return int64(l) / 8 * 3 }

// Requests is an API node's share for large requests and replies.
func (l Limit) Requests() int64 { return int64(l) / 8 * 3 }

// RunInput is how many bytes of specs and logs a worker can run at once within its share.
func (l Limit) RunInput() int64 {
	// A review holds its input several times over: as stored, decoded, as shown to the models, in
	// the views that quotes are looked up in, and in the prompts that are in flight. This is the
	// live heap measured for five seats with windows of a million tokens. Smaller windows take less.
	const bytesPerInputByte = 16
	return int64(l) / 8 * 3 / bytesPerInputByte
}
