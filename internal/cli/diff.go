package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// A change says where a review's diff comes from.
type change struct {
	// source is a file, a revision range or [stdinName]. Empty leaves it open.
	source string
	staged bool
	paths  []string
}

var (
	diffHeader     = regexp.MustCompile(`(?m)^(diff --git |diff --cc |@@+ -\d)`)
	colouredHeader = regexp.MustCompile(`(?m)^(\x1b\[[0-9;]*m)+(diff --git |@@+ -\d)`)
	colourCode     = regexp.MustCompile(`\x1b\[[0-9;]*m`)
)

// readDiff never returns text with no change in it: a council would approve that.
func (s *shell) readDiff(ctx context.Context, c change) (string, error) {
	text, origin, err := s.fetch(ctx, c)
	if err != nil {
		return "", err
	}
	// A diff that is not coloured itself may add a line that is.
	if colouredHeader.MatchString(text) {
		text = colourCode.ReplaceAllString(text, "")
	}
	switch {
	case strings.TrimSpace(text) == "":
		return "", fmt.Errorf("the diff is empty: %s has no change to review", origin)
	case !diffHeader.MatchString(text):
		return "", fmt.Errorf("%s is not a unified diff, such as `git diff` or `diff -u` writes.\n"+
			"To have whole files read, use: delibera ask --template code-review --input FILE QUESTION", origin)
	default:
		return text, nil
	}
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

func isRevision(ctx context.Context, name string) bool {
	return exec.CommandContext(ctx, "git", "rev-parse", "--quiet", "--verify", name+"^{commit}").Run() == nil
}

// gitDiff overrides the settings with which people shape a diff for their own eyes.
func gitDiff(ctx context.Context, origin string, args, paths []string) (string, error) {
	// Outside a repository, git diff would compare files or print its whole usage.
	if out, err := exec.CommandContext(ctx, "git", "rev-parse", "--git-dir").CombinedOutput(); err != nil {
		return "", gitError(ctx, err, out)
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	plainly := []string{"diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/"}
	git := exec.CommandContext(running, "git", slices.Concat(plainly, args, []string{"--"}, paths)...)
	var stderr bytes.Buffer
	git.Stderr = &stderr
	stdout, err := git.StdoutPipe()
	if err == nil {
		err = git.Start()
	}
	if err != nil {
		return "", err
	}
	text, unread := readText(origin, stdout)
	if unread != nil {
		stop()
	}
	if err := git.Wait(); err != nil && unread == nil {
		return "", gitError(ctx, err, stderr.Bytes())
	}
	return text, unread
}

func gitError(ctx context.Context, err error, stderr []byte) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	said, _, _ := strings.Cut(strings.TrimSpace(string(stderr)), "\n")
	return fmt.Errorf("git: %s", cmp.Or(strings.TrimPrefix(said, "fatal: "), err.Error()))
}
