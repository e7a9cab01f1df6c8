// Package input reads the files and the standard input that a command sends to a council. Of this module it imports
// only api, evidence, ingest and text.
package input

import (
	"context"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"delibera/internal/server/api"
)

// Stdin stands for standard input where a file is named.
const Stdin = "-"

// A Reader reads files by name, and the command's standard input for the name [Stdin].
type Reader struct {
	Stdin io.Reader
	// Encoding is that of the text which is not UTF-8, or empty.
	Encoding string
	Warn     func(warnings ...string)
}

// displayName is what to call a file, or standard input, in words for people.
func displayName(name string) string {
	if name == Stdin {
		return "standard input"
	}
	return name
}

// IsTerminal reports whether standard input is a terminal.
func (in Reader) IsTerminal() bool {
	file, ok := in.Stdin.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// IsPiped reports whether standard input is a pipe or a file.
func (in Reader) IsPiped() bool {
	file, ok := in.Stdin.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && (info.Mode()&os.ModeNamedPipe != 0 || info.Mode().IsRegular())
}

// read returns the bytes of a file, or of standard input.
func (in Reader) read(ctx context.Context, name string) ([]byte, error) {
	type result struct {
		data []byte
		err  error
	}
	// The file is read in a goroutine, because neither opening a pipe nor reading one can be interrupted.
	done := make(chan result, 1)
	go func() {
		data, err := in.readNow(name)
		done <- result{data, err}
	}()
	select {
	case r := <-done:
		return r.data, r.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (in Reader) readNow(name string) ([]byte, error) {
	// UTF-16 may take two bytes for each that a request carries.
	const maxBytes = 2 * api.MaxBodyBytes
	source := in.Stdin
	if name != Stdin {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	data, err := io.ReadAll(io.LimitReader(source, maxBytes+1))
	if len(data) > maxBytes {
		return nil, TooLarge(displayName(name))
	}
	return data, err
}

// TooLarge is the error for input that no request could carry.
func TooLarge(name string) error {
	return fmt.Errorf("%s is over %d MiB, which is all that one debate takes: split it", name, api.MaxBodyBytes>>20)
}
