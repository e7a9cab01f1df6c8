package evidence

import (
	"path"
	"slices"
	"sort"
	"strings"
)

// A Hint is where a model says that its quote is. Either field may be zero or wrong.
type Hint struct {
	Path string
	Line int
}

// A pathFit is how well a hint names a path. A greater one is better.
type pathFit int

const (
	otherPath  pathFit = iota
	endOfPath          // a bare file name, say
	otherCase          // the path in other letter case
	sidePrefix         // the path after the a/ or b/ of a diff
	samePath
)

// A pathHint is the path of a hint, cleaned, with and without a diff's prefix.
type pathHint struct{ full, bare string }

func newPathHint(name string) pathHint {
	full := cleanPath(strings.Trim(name, " \t\r\n`\"'"))
	h := pathHint{full: full, bare: full}
	if side, rest, ok := strings.Cut(full, "/"); ok && (side == "a" || side == "b") {
		h.bare = rest
	}
	return h
}

func cleanPath(name string) string {
	return strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(name, `\`, "/")), "/")
}

func (h pathHint) fit(name string) pathFit {
	if h.full == "" {
		return otherPath
	}
	name = cleanPath(name)
	switch {
	case name == h.full:
		return samePath
	case name == h.bare:
		return sidePrefix
	case strings.EqualFold(name, h.full) || strings.EqualFold(name, h.bare):
		return otherCase
	case strings.HasSuffix(strings.ToLower(name), "/"+strings.ToLower(h.bare)):
		return endOfPath
	}
	return otherPath
}

// A pathIndex has the paths of the files and documents, under each way of ending
// them in lower case: src/x.js is under "src/x.js" and "x.js".
type pathIndex map[string][]string

// maxIndexedDepth keeps a path of thousands of folders from filling the index.
const maxIndexedDepth = 16

func newPathIndex(l *layout) pathIndex {
	index, seen := pathIndex{}, map[string]bool{"": true}
	add := func(name string) {
		if seen[name] {
			return
		}
		seen[name] = true
		key := strings.ToLower(cleanPath(name))
		index[key] = append(index[key], name)
		for end, depth := len(key), 0; depth < maxIndexedDepth; depth++ {
			if end = strings.LastIndexByte(key[:end], '/'); end < 0 {
				break
			}
			// Two paths with the same end are enough to know that it names neither.
			if tail := key[end+1:]; len(index[tail]) < 2 {
				index[tail] = append(index[tail], name)
			}
		}
	}
	for _, doc := range l.docs {
		add(doc.name)
		for _, f := range doc.files {
			add(f.path)
		}
	}
	return index
}

// only is the path that name fits better than any other, if there is one.
func (index pathIndex) only(name string) (string, bool) {
	h := newPathHint(name)
	best, paths := endOfPath, []string(nil)
	for _, candidate := range slices.Concat(index[strings.ToLower(h.full)], index[strings.ToLower(h.bare)]) {
		switch fit := h.fit(candidate); {
		case fit > best:
			best, paths = fit, []string{candidate}
		case fit == best && !slices.Contains(paths, candidate):
			paths = append(paths, candidate)
		}
	}
	if len(paths) != 1 {
		return "", false
	}
	return paths[0], true
}

// hintedBlocks are the blocks of within whose path the hint fits best.
func (l *layout) hintedBlocks(hint Hint, within Span) []*block {
	h, best := newPathHint(hint.Path), endOfPath
	var found []*block
	blocks := l.blocksIn(within)
	for i := range blocks {
		fit := h.fit(l.pathOf(&blocks[i]))
		if fit > best {
			best, found = fit, found[:0]
		}
		if fit == best || h.full == "" {
			found = append(found, &blocks[i])
		}
	}
	return found
}

// hintedFile is the part of within that the hint's path names, or an empty span.
func (l *layout) hintedFile(hint Hint, within Span) Span {
	blocks := l.hintedBlocks(hint, within)
	if len(blocks) == 0 {
		return Span{}
	}
	return Span{blocks[0].From, blocks[len(blocks)-1].To}.clamp(within)
}

// hintedLine is where the hinted line starts, if within has exactly one such line.
func (l *layout) hintedLine(hint Hint, within Span) (pos int, ok bool) {
	count := 0
	for _, b := range l.hintedBlocks(hint, within) {
		part := within.clamp(b.Span)
		if b.kind == header || b.kind == payload ||
			hint.Line < l.locate(part.From).Line || hint.Line > l.locate(part.To-1).Line {
			continue
		}
		// Line numbers never fall within a block.
		n := sort.Search(part.To-part.From, func(i int) bool { return l.locate(part.From+i).Line >= hint.Line })
		pos, count = part.From+n, count+1
	}
	return pos, count == 1
}
