package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gofrs/flock"
)

// MaxFileBytes is the most that is read from or written to one file.
const MaxFileBytes = 1 << 20

// Clean gives a model's path its one spelling, relative to the workspace.
func Clean(name string) (string, error) {
	const maxBytes = 1024
	clean := path.Clean(strings.ReplaceAll(strings.TrimSpace(name), `\`, "/"))
	if strings.TrimSpace(name) == "" || len(clean) > maxBytes || !filepath.IsLocal(clean) || strings.ContainsFunc(clean, unicode.IsControl) {
		return "", fmt.Errorf("%.100q is not a path inside the workspace: write it from the workspace's top, as in src/main.go", name)
	}
	return clean, nil
}

// Read returns a text file exactly as it is. A missing one is [fs.ErrNotExist].
func (w *Workspace) Read(name string) (string, error) {
	// Opening a pipe would wait for ever.
	info, err := w.root.Stat(name)
	if err != nil {
		return "", relative(name, err)
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is a folder, or some other thing that is not a file", name)
	}
	file, err := w.root.Open(name)
	if err != nil {
		return "", relative(name, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	switch text := string(data); {
	case err != nil:
		return "", relative(name, err)
	case len(text) > MaxFileBytes:
		return "", fmt.Errorf("%s is larger than %d MiB", name, MaxFileBytes>>20)
	case !utf8.ValidString(text) || strings.Contains(text, "\x00"):
		return "", fmt.Errorf("%s is not UTF-8 text", name)
	default:
		return text, nil
	}
}

// List returns up to limit of the paths under a folder, the shallowest first,
// and whether there are more. Folders end in a slash.
func (w *Workspace) List(folder string, limit int) (paths []string, more bool, err error) {
	if info, err := w.root.Stat(folder); err == nil && !info.IsDir() {
		return []string{folder}, false, nil
	}
	for queue := []string{folder}; len(queue) > 0; queue = queue[1:] {
		entries, err := fs.ReadDir(w.root.FS(), queue[0])
		if err != nil && queue[0] == folder {
			return nil, false, relative(folder, err)
		}
		for _, entry := range entries {
			name := path.Join(queue[0], entry.Name())
			switch {
			case entry.Name() == ".git":
			case len(paths) == limit:
				return paths, true, nil
			case entry.IsDir():
				paths, queue = append(paths, name+"/"), append(queue, name)
			default:
				paths = append(paths, name)
			}
		}
	}
	return paths, false, nil
}

// SavedLike gives text the byte-order mark and the CRLF line ends of the file that
// it replaces. Models drop both, and every line would then count as changed.
func SavedLike(old, text string) string {
	const mark = "\ufeff"
	if crlf := strings.Count(old, "\r\n"); crlf > 0 && crlf == strings.Count(old, "\n") {
		text = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(text)
	}
	if strings.HasPrefix(old, mark) {
		text = mark + strings.TrimPrefix(text, mark)
	}
	return text
}

// CheckDirect refuses a path that goes through a link. Scopes are about names,
// and a link inside one could lead to any file of the workspace.
func (w *Workspace) CheckDirect(name string) error {
	for at := name; at != "."; at = path.Dir(at) {
		if info, err := w.root.Lstat(at); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%s is a link: use the real path", at)
		}
	}
	return nil
}

// Write replaces a file in one step, and keeps its permissions. Doing it again
// after a crash gives the same file and leaves nothing else behind. The caller
// holds the lock.
func (w *Workspace) Write(name, text string) error {
	if len(text) > MaxFileBytes {
		return fmt.Errorf("%s would be larger than %d MiB", name, MaxFileBytes>>20)
	}
	if err := w.CheckDirect(name); err != nil {
		return err
	}
	if err := w.root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return relative(name, err)
	}
	temp := path.Join(path.Dir(name), ".delibera-write")
	_ = w.root.Remove(temp) // left by a crash, if it is there at all
	err := w.fill(temp, name, text)
	if err == nil {
		err = w.root.Rename(temp, name)
	}
	if err != nil {
		_ = w.root.Remove(temp)
	}
	return relative(name, err)
}

func (w *Workspace) fill(temp, like, text string) error {
	file, err := w.root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if info, statErr := w.root.Stat(like); statErr == nil {
		err = file.Chmod(info.Mode().Perm())
	}
	_, writeErr := file.WriteString(text)
	return errors.Join(err, writeErr, file.Sync(), file.Close())
}

// Lock waits for the workspace's file lock. A worker checks its claim while it
// holds the lock, so one that has lost its run either writes nothing, or has
// written before its successor starts.
func (w *Workspace) Lock(ctx context.Context) (unlock func(), err error) {
	const poll = 20 * time.Millisecond
	lock := flock.New(w.lockPath, flock.SetPermissions(0o666))
	if err = os.MkdirAll(filepath.Dir(w.lockPath), 0o777); err == nil {
		_, err = lock.TryLockContext(ctx, poll)
	}
	if err != nil {
		return nil, relative("the workspace's lock in DELIBERA_WORKSPACE_ROOT/.locks", err)
	}
	return func() { _ = lock.Close() }, nil
}

// relative puts a name in place of the server's own path in an error.
func relative(name string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}
