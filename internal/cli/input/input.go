// Package input reads the files and the standard input that a command sends to a council. Of this module it imports
// only api, for the limit on their size.
package input

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"delibera/internal/server/api"
)

// Stdin stands for standard input where a file is named.
const Stdin = "-"

// A Reader reads files by name, and the command's standard input for the name [Stdin].
type Reader struct{ Stdin io.Reader }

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

// File returns the text of a file, or of standard input.
func (in Reader) File(ctx context.Context, name string) (string, error) {
	type result struct {
		text string
		err  error
	}
	// The file is read in a goroutine, because neither opening a pipe nor reading one can be interrupted.
	done := make(chan result, 1)
	go func() {
		text, err := in.readNow(name)
		done <- result{text, err}
	}()
	select {
	case r := <-done:
		return r.text, r.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func (in Reader) readNow(name string) (string, error) {
	if name == Stdin {
		return Decode(displayName(name), in.Stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return Decode(name, file)
}

// Decode reads UTF-8, or the UTF-16 that PowerShell writes. The name is for its errors.
func Decode(name string, r io.Reader) (string, error) {
	decoded := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, api.MaxBodyBytes+1))
	if len(text) > api.MaxBodyBytes {
		return "", TooLarge(name)
	}
	// Carriage returns are converted only in text with no line feeds. Elsewhere one may be the very thing that a diff
	// changes.
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return string(text), err
}

// TooLarge is the error for input that no request could carry.
func TooLarge(name string) error {
	return fmt.Errorf("%s is over %d MiB, which is all that one debate takes: split it", name, api.MaxBodyBytes>>20)
}

// Prose returns the text of a file for a council to read. It refuses one that is empty or binary.
func (in Reader) Prose(ctx context.Context, name string) (string, error) {
	text, err := in.File(ctx, name)
	name = displayName(name)
	switch {
	case err != nil:
		return "", err
	case strings.TrimSpace(text) == "":
		return "", fmt.Errorf("%s is empty", name)
	case strings.ContainsRune(text, 0), strings.HasPrefix(text, "%PDF-"):
		return "", fmt.Errorf("%s is not text: save it as UTF-8 text, or put a PDF in a corpus", name)
	default:
		return strings.ReplaceAll(text, "\r\n", "\n"), nil
	}
}

// Knowledge joins background files into the single text that a request carries. If there are several, each gets its
// name as a heading.
func (in Reader) Knowledge(ctx context.Context, names []string) (string, error) {
	var sections []string
	for _, name := range names {
		text, err := in.Prose(ctx, name)
		if err != nil || len(names) == 1 {
			return text, err
		}
		sections = append(sections, fmt.Sprintf("# %s\n\n%s\n", displayName(name), strings.TrimRight(text, "\n")))
	}
	return strings.Join(sections, "\n"), nil
}
