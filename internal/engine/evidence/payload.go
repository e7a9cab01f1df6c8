package evidence

import (
	"strconv"
	"strings"
)

// skipPayload skips the data of a binary patch. It skips only lines of the exact form that git writes, so that text
// put under a binary header is still read.
func skipPayload(c cursor) cursor {
	for c.atPayload() {
		c = c.next()
		for isBase85(c.line) {
			c = c.next()
		}
		if !c.done() && c.line == "" {
			c = c.next()
		}
	}
	return c
}

func (c cursor) atPayload() bool {
	method, size, _ := strings.Cut(c.line, " ")
	_, err := strconv.Atoi(size)
	return err == nil && (method == "literal" || method == "delta")
}

// isBase85 checks a line against its first letter, which counts its bytes.
func isBase85(line string) bool {
	if line == "" {
		return false
	}
	size := strings.IndexByte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", line[0]) + 1
	return size > 0 && len(line) == 1+(size+3)/4*5 &&
		!strings.ContainsFunc(line, func(r rune) bool { return r <= ' ' || r > '~' })
}
