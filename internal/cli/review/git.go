package review

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"

	"delibera/internal/cli/input"
	"delibera/internal/server/api"
)

// plainDiff returns the arguments of git diff. They override every setting that changes a diff's format, or with which
// a repository could hide a change.
func plainDiff() []string {
	return []string{
		"-c", "core.bigFileThreshold=512m", "-c", "diff.suppressBlankEmpty=false", "-c", "diff.autoRefreshIndex=true",
		"diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/",
		"--unified=3", "--inter-hunk-context=0", "--find-renames", "--full-index",
		"--submodule=short", "--ignore-submodules=untracked",
	}
}

func isRevision(ctx context.Context, name string) bool {
	return exec.CommandContext(ctx, "git", "rev-parse", "--quiet", "--verify", name+"^{commit}").Run() == nil
}

// gitDiff runs git diff. A file is shown as text if its content is text, whatever git takes it for.
func gitDiff(ctx context.Context, in input.Reader, origin string, args, paths []string) (string, error) {
	// Outside a repository, git diff would compare files or print its whole usage.
	up, err := exec.CommandContext(ctx, "git", "rev-parse", "--show-cdup").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", gitError(ctx, err, exit.Stderr)
	} else if err != nil {
		return "", gitError(ctx, err, nil)
	}
	diff, err := startGit(ctx, slices.Concat(plainDiff(), args, []string{"--"}, paths)...)
	if err != nil {
		return "", err
	}
	defer diff.stop()
	objects, err := startGit(ctx, "cat-file", "--batch")
	if err != nil {
		return "", err
	}
	defer objects.stop()

	files := blobs{objects: objects, root: strings.TrimSpace(string(up))}
	var text bytes.Buffer
	for p, err := range patches(diff.stdout) {
		if err == nil {
			err = p.rediff(files)
		}
		if err != nil {
			return "", gitError(ctx, err, nil)
		}
		p.writeTo(&text)
		if text.Len() > api.MaxBodyBytes {
			return "", input.TooLarge(origin)
		}
	}
	if err := diff.cmd.Wait(); err != nil {
		return "", gitError(ctx, err, diff.stderr.Bytes())
	}
	return in.Decode(origin, text.Bytes())
}

// A gitProcess is a running git command.
type gitProcess struct {
	cmd    *exec.Cmd
	stdin  io.Writer
	stdout *bufio.Reader
	stderr bytes.Buffer
}

func startGit(ctx context.Context, args ...string) (*gitProcess, error) {
	p := &gitProcess{cmd: exec.CommandContext(ctx, "git", args...)}
	// This variable is cleared, because it would override --unified.
	p.cmd.Env = append(p.cmd.Environ(), "GIT_DIFF_OPTS=")
	p.cmd.Stderr = &p.stderr
	stdin, inErr := p.cmd.StdinPipe()
	stdout, outErr := p.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	p.stdin, p.stdout = stdin, bufio.NewReader(stdout)
	return p, p.cmd.Start()
}

// stop ends the process if it is still running.
func (p *gitProcess) stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait() // It was just killed, or has already been waited for.
}

func gitError(ctx context.Context, err error, stderr []byte) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	said, _, _ := strings.Cut(strings.TrimSpace(string(stderr)), "\n")
	return fmt.Errorf("git: %s", cmp.Or(strings.TrimPrefix(said, "fatal: "), err.Error()))
}
