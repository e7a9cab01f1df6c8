// Package filecache keeps the results of debates in a folder until they expire. It
// suits one machine, and imports nothing of this module.
package filecache

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/natefinch/atomic"
)

// suffix keeps Prune away from whatever else is in the folder.
const suffix = ".verdict.json"

// A Cache keeps values under keys of hexadecimal digits, one file each.
type Cache struct {
	dir string
	ttl time.Duration
}

// New returns the cache in dir, whose values last for ttl.
func New(dir string, ttl time.Duration) *Cache { return &Cache{dir: dir, ttl: ttl} }

// Get returns a value, or nil if there is none.
func (c *Cache) Get(_ context.Context, key string) ([]byte, error) {
	path := filepath.Join(c.dir, key+suffix)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil, c.expired(info):
		return nil, err
	default:
		return os.ReadFile(path)
	}
}

// Put stores a value in place of any other.
func (c *Cache) Put(_ context.Context, key string, value []byte) error {
	if err := os.MkdirAll(c.dir, 0o750); err != nil {
		return err
	}
	return atomic.WriteFile(filepath.Join(c.dir, key+suffix), bytes.NewReader(value))
}

// Prune removes the values that have expired.
func (c *Cache) Prune() error {
	entries, err := os.ReadDir(c.dir)
	errs := []error{err}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasSuffix(entry.Name(), suffix) && c.expired(info) {
			errs = append(errs, os.Remove(filepath.Join(c.dir, entry.Name())))
		}
	}
	// The folder may not exist yet, and another process may have removed a file first.
	for i, err := range errs {
		if errors.Is(err, fs.ErrNotExist) {
			errs[i] = nil
		}
	}
	return errors.Join(errs...)
}

func (c *Cache) expired(info fs.FileInfo) bool { return time.Since(info.ModTime()) > c.ttl }
