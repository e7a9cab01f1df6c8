// Package review gets the diff that `delibera review` sends to a council: from a file, from standard input, or by
// running git so that no setting can hide a change. Of this module it imports only input, evidence and api.
package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"delibera/internal/cli/input"
	"delibera/internal/engine/evidence"
)

// A Change says where a review's diff comes from.
type Change struct {
	// Source is a file, a revision range or [input.Stdin]. If it is empty, a pipe or else the working tree is read.
	Source string
	Staged bool
	Paths  []string
}

// visibleNUL replaces a NUL, which a reader would not see and some servers refuse. It differs from the escapes used in
// source code, so that a change from an escape to a real NUL still shows.
const visibleNUL = "<U+0000>"

// ReadDiff returns the change as a unified diff. Text with no change in it is an error, as a council would approve it.
func ReadDiff(ctx context.Context, in input.Reader, c Change) (string, error) {
	text, origin, err := fetch(ctx, in, c)
	if err != nil {
		return "", err
	}
	// The check comes before colour is stripped, because some word diffs mark their changes by colour alone.
	if err := evidence.CheckDiff(text); err != nil {
		return "", fmt.Errorf("%s: %w", origin, err)
	}
	text = strings.ReplaceAll(evidence.StripColour(text), "\x00", visibleNUL)
	switch {
	case strings.TrimSpace(text) == "":
		return "", fmt.Errorf("the diff is empty: %s has no change to review", origin)
	case !evidence.IsDiff(text):
		return "", fmt.Errorf("%s is not a unified diff, such as `git diff` or `diff -u` writes.\n"+
			"To have whole files read, use: delibera ask --template code-review --input FILE QUESTION", origin)
	default:
		return text, nil
	}
}

func fetch(ctx context.Context, in input.Reader, c Change) (text, origin string, err error) {
	narrowed := c.Staged || len(c.Paths) > 0
	if c.Source == "" && !narrowed && !in.IsTerminal() {
		c.Source = input.Stdin
	}
	info, err := os.Stat(c.Source)
	isFile := err == nil && !info.IsDir()
	switch {
	case c.Source == input.Stdin && narrowed:
		return "", "", errors.New("--staged and paths go with a revision, not with standard input")
	case c.Source == input.Stdin:
		text, err = in.File(ctx, input.Stdin)
		return text, "standard input", err
	case isFile && !narrowed && isRevision(ctx, c.Source):
		return "", "", fmt.Errorf("%[1]s is both a file and a revision: write ./%[1]s or %[1]s^0", c.Source)
	case isFile && !narrowed:
		text, err = in.File(ctx, c.Source)
		return text, c.Source, err
	}
	var args []string
	if c.Staged {
		args = append(args, "--staged")
	}
	if c.Source != "" || !c.Staged {
		args = append(args, cmp.Or(c.Source, "HEAD"))
	}
	origin = "`git diff " + strings.Join(slices.Concat(args, c.Paths), " ") + "`"
	if text, err = gitDiff(ctx, in, origin, args, c.Paths); err != nil && c.Source != "" && ctx.Err() == nil {
		err = fmt.Errorf("%s was taken for a revision range, since no file has that name: %w", c.Source, err)
	}
	return text, origin, err
}
