package cli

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

// stdinName stands for standard input where a file is named.
const stdinName = "-"

// inputName is what to call a file, or standard input, in words for people.
func inputName(name string) string {
	if name == stdinName {
		return "standard input"
	}
	return name
}

// atKeyboard reports whether standard input is a person.
func (s *shell) atKeyboard() bool {
	file, ok := s.Stdin.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// piped reports whether standard input is a pipe or a file.
func (s *shell) piped() bool {
	file, ok := s.Stdin.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && (info.Mode()&os.ModeNamedPipe != 0 || info.Mode().IsRegular())
}

// readFile returns the text of a file, or of standard input.
func (s *shell) readFile(ctx context.Context, name string) (string, error) {
	type result struct {
		text string
		err  error
	}
	// Neither opening a pipe nor reading one can be interrupted.
	done := make(chan result, 1)
	go func() {
		text, err := s.readNow(name)
		done <- result{text, err}
	}()
	select {
	case r := <-done:
		return r.text, r.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func (s *shell) readNow(name string) (string, error) {
	if name == stdinName {
		return readText(inputName(name), s.Stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readText(name, file)
}

// readText takes UTF-8, or the UTF-16 that PowerShell writes.
func readText(name string, r io.Reader) (string, error) {
	decoded := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, api.MaxBodyBytes+1))
	if len(text) > api.MaxBodyBytes {
		return "", tooLarge(name)
	}
	// Beside line feeds, a carriage return may be the very thing that a diff changes.
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return string(text), err
}

func tooLarge(name string) error {
	return fmt.Errorf("%s is over %d MiB, which is all that one debate takes: split it", name, api.MaxBodyBytes>>20)
}

// readProse is the text of a file that a council is to read.
func (s *shell) readProse(ctx context.Context, name string) (string, error) {
	text, err := s.readFile(ctx, name)
	name = inputName(name)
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

// readKnowledge joins files of background into the one text that a request has
// for it. When there are several, each stands under its name.
func (s *shell) readKnowledge(ctx context.Context, names []string) (string, error) {
	var sections []string
	for _, name := range names {
		text, err := s.readProse(ctx, name)
		if err != nil || len(names) == 1 {
			return text, err
		}
		sections = append(sections, fmt.Sprintf("# %s\n\n%s\n", inputName(name), strings.TrimRight(text, "\n")))
	}
	return strings.Join(sections, "\n"), nil
}
