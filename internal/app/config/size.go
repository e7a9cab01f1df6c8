package config

import (
	"errors"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

// A Size is a number of bytes.
type Size int64

// UnmarshalText reads a size such as 268435456, 256MiB, 256Mi or 0.25 GB.
func (s *Size) UnmarshalText(text []byte) error {
	bytes, err := humanize.ParseBytes(string(text))
	switch {
	case err != nil:
		return err
	case bytes > math.MaxInt64:
		return errors.New("too large")
	case strings.Contains(string(text), ","):
		// The parser drops commas, and so would read 1,5GB as 15 GB.
		return errors.New("a comma is ambiguous")
	}
	*s = Size(bytes)
	return nil
}
