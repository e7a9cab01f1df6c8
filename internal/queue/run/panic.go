package run

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
)

// A PanicError is a panic in a run's code. It fails that run and no other.
type PanicError struct {
	Value string
	Stack []byte
}

func (e *PanicError) Error() string { return "internal error: " + e.Value }

// Protect calls fn, and returns its panic as a [*PanicError].
func Protect(fn func() error) (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = &PanicError{Value: fmt.Sprint(v), Stack: debug.Stack()}
		}
	}()
	return fn()
}

// Each calls fn for all the items at once, each under [Protect]. One failure
// does not stop the others: their calls are paid for, and should be stored.
func Each[T any](items []T, fn func(T) error) error {
	errs := make([]error, len(items))
	var wg sync.WaitGroup
	for i, item := range items {
		wg.Go(func() { errs[i] = Protect(func() error { return fn(item) }) })
	}
	wg.Wait()
	return errors.Join(errs...)
}
