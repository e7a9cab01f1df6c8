package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"delibera/internal/engine/evidence"
)

// A change says where a review's diff comes from.
type change struct {
	// source is a file, a revision range or [stdinName]. Empty leaves it open.
	source string
	staged bool
	paths  []string
}

// visibleNUL stands for a NUL, which a reader would not see and some servers
// refuse. It is not written as source code would write it, so that a change from
// the one to the other still shows.
const visibleNUL = "<U+0000>"

var diffHeader = regexp.MustCompile(`(?m)^(diff --git |@@ -\d)`)

// readDiff never returns text with no change in it: a council would approve that.
func (s *shell) readDiff(ctx context.Context, c change) (string, error) {
	text, origin, err := s.fetch(ctx, c)
	if err != nil {
		return "", err
	}
	// Colour is all that marks the changes of some word diffs, so the check comes first.
	if err := evidence.CheckDiff(text); err != nil {
		return "", fmt.Errorf("%s: %w", origin, err)
	}
	text = strings.ReplaceAll(evidence.StripColour(text), "\x00", visibleNUL)
	switch {
	case strings.TrimSpace(text) == "":
		return "", fmt.Errorf("the diff is empty: %s has no change to review", origin)
	case !isDiff(text):
		return "", fmt.Errorf("%s is not a unified diff, such as `git diff` or `diff -u` writes.\n"+
			"To have whole files read, use: delibera ask --template code-review --input FILE QUESTION", origin)
	default:
		return text, nil
	}
}

// isDiff also takes text that only tells of changes, such as "Binary files … differ".
func isDiff(text string) bool {
	if diffHeader.MatchString(text) {
		return true
	}
	unread, skipped := evidence.NewSource([]evidence.Document{{Text: text}}).Omissions()
	return len(unread)+len(skipped) > 0
}

func (s *shell) fetch(ctx context.Context, c change) (text, origin string, err error) {
	narrowed := c.staged || len(c.paths) > 0
	if c.source == "" && !narrowed && !s.atKeyboard() {
		c.source = stdinName
	}
	info, err := os.Stat(c.source)
	isFile := err == nil && !info.IsDir()
	switch {
	case c.source == stdinName && narrowed:
		return "", "", errors.New("--staged and paths go with a revision, not with standard input")
	case c.source == stdinName:
		text, err = s.readFile(ctx, stdinName)
		return text, "standard input", err
	case isFile && !narrowed && isRevision(ctx, c.source):
		return "", "", fmt.Errorf("%[1]s is both a file and a revision: write ./%[1]s or %[1]s^0", c.source)
	case isFile && !narrowed:
		text, err = s.readFile(ctx, c.source)
		return text, c.source, err
	}
	var args []string
	if c.staged {
		args = append(args, "--staged")
	}
	if c.source != "" || !c.staged {
		args = append(args, cmp.Or(c.source, "HEAD"))
	}
	origin = "`git diff " + strings.Join(slices.Concat(args, c.paths), " ") + "`"
	if text, err = gitDiff(ctx, origin, args, c.paths); err != nil && c.source != "" && ctx.Err() == nil {
		err = fmt.Errorf("%s was taken for a revision range, since no file has that name: %w", c.source, err)
	}
	return text, origin, err
}
