package evidence

import (
	"cmp"
	"strconv"
	"strings"
)

// A file is what a diff does to one path.
type file struct {
	path           string
	changes        []string // "added", "renamed from a.go" and the like
	binary         bool
	added, removed int
}

const devNull = "/dev/null"

func (f *file) count(hunk string) {
	for text := range strings.Lines(hunk) {
		switch sign(text) {
		case '+':
			f.added++
		case '-':
			f.removed++
		}
	}
}

func (c cursor) atFile() bool {
	return c.has("diff --git ") || c.has("diff --cc ") || c.has("diff ") && c.next().atNames() ||
		c.atNames() || c.atBinary()
}

func (c cursor) atBinary() bool {
	return c.has("Binary files ") && strings.HasSuffix(c.line, " differ") && strings.Contains(c.line, " and ")
}

// readHeader reads the lines that open a file's diff, and returns the line
// after them.
func readHeader(c cursor) (*file, cursor) {
	f := new(file)
	if c.has("diff ") {
		if names, ok := strings.CutPrefix(c.line, "diff --git "); ok {
			f.path = gitPath(names)
		}
		for c = c.next(); f.readExtended(c.line); {
			c = c.next()
		}
	}
	switch {
	case c.atNames():
		f.name(c.line[len("--- "):], c.next().line[len("+++ "):])
		c = c.next().next()
	case c.atBinary():
		before, after, _ := strings.Cut(strings.TrimSuffix(c.line[len("Binary files "):], " differ"), " and ")
		f.name(before, after)
		f.binary, c = true, c.next()
	case c.line == "GIT binary patch":
		f.binary, c = true, c.next()
	}
	return f, c
}

// readExtended takes in one of git's extended header lines, if line is one.
func (f *file) readExtended(line string) bool {
	first, rest, _ := strings.Cut(line, " ")
	second, value, _ := strings.Cut(rest, " ")
	switch first + " " + second {
	case "new file":
		f.changes = append(f.changes, "added")
	case "deleted file":
		f.changes = append(f.changes, "deleted")
	case "rename from":
		f.changes = append(f.changes, "renamed from "+label(unquote(value)))
	case "copy from":
		f.changes = append(f.changes, "copied from "+label(unquote(value)))
	case "rename to", "copy to":
		f.path = unquote(value)
	case "new mode":
		f.changes = append(f.changes, "mode "+label(value))
	case "old mode", "similarity index", "dissimilarity index":
	default:
		return first == "index"
	}
	return true
}

// name takes the path from the two names of a diff, unless git has given it.
func (f *file) name(before, after string) {
	if f.path != "" {
		return
	}
	// diff -u puts a time after a tab.
	before, _, _ = strings.Cut(before, "\t")
	after, _, _ = strings.Cut(after, "\t")
	before, after = unquote(strings.TrimSpace(before)), unquote(strings.TrimSpace(after))
	change := ""
	switch {
	case after == devNull:
		f.path, change = strings.TrimPrefix(before, "a/"), "deleted"
	case before == devNull:
		f.path, change = strings.TrimPrefix(after, "b/"), "added"
	case strings.HasPrefix(before, "a/"):
		f.path = strings.TrimPrefix(after, "b/")
	default:
		f.path = after
	}
	if change != "" && len(f.changes) == 0 {
		f.changes = []string{change}
	}
}

// gitPath reads the names of a "diff --git" line when both are one path. Since
// a path may hold spaces, only their equal lengths show where they part.
func gitPath(names string) string {
	middle := len(names) / 2
	if names == "" || names[middle] != ' ' {
		return ""
	}
	before, after := unquote(names[:middle]), unquote(names[middle+1:])
	if before == after {
		return after // --no-prefix
	}
	_, before, _ = strings.Cut(before, "/")
	_, after, _ = strings.Cut(after, "/")
	if before != after {
		return ""
	}
	return after
}

// unquote undoes git's quoting of a path, whose escapes are a subset of Go's.
func unquote(path string) string {
	if !strings.HasPrefix(path, `"`) {
		return path
	}
	plain, _ := strconv.Unquote(path)
	return cmp.Or(plain, path)
}
