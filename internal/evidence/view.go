package evidence

import (
	"math/bits"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A view is the input as one might quote it, without white space and markers.
// The way back to the input costs two bits for each of its bytes.
type view struct {
	text   string
	kept   []uint64 // a bit for each byte of the input that is in text
	before []int    // how many bits are set before each word of kept
}

// newViews returns the new side of the diffs, both sides together and, if there
// are hunks, the old side. The second also drops a + or - that begins a line of
// prose, so that a list is found with or without its bullets.
func newViews(l *layout) []view {
	views := []view{newView(l, '-'), newView(l, 0)}
	if slices.ContainsFunc(l.blocks, func(b block) bool { return b.isHunk() }) {
		views = append(views, newView(l, '+'))
	}
	return views
}

// newView leaves out the lines of hunks that have the marker skip.
func newView(l *layout, skip byte) view {
	v := view{kept: make([]uint64, len(l.text)/64+1)}
	text := make([]byte, 0, len(l.text))
	for _, b := range l.blocks {
		if b.kind == payload {
			continue
		}
		end := b.From
		for line := range strings.Lines(l.text[b.From:b.To]) {
			end += len(line)
			if skip != 0 && b.marker(line) == skip || b.kind == hunk && line[0] == '\\' {
				continue
			}
			if sign(line) != 0 && (b.isHunk() || skip == 0) {
				line = line[1:]
			}
			text = v.keep(text, line, end-len(line))
		}
	}
	v.text, v.before = string(text), make([]int, len(v.kept))
	for i, word := range v.kept[:len(v.kept)-1] {
		v.before[i+1] = v.before[i] + bits.OnesCount64(word)
	}
	return v
}

// keep appends to text all but the white space of line, which is at from.
func (v view) keep(text []byte, line string, from int) []byte {
	for i := 0; i < len(line); {
		r, size := utf8.DecodeRuneInString(line[i:])
		if isSpace(r) {
			i += size
			continue
		}
		for end := i + size; i < end; i++ {
			text = append(text, line[i])
			v.kept[(from+i)/64] |= 1 << ((from + i) % 64)
		}
	}
	return text
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' }

// offset turns a position in the input into one in v.text.
func (v view) offset(pos int) int {
	return v.before[pos/64] + bits.OnesCount64(v.kept[pos/64]&(1<<(pos%64)-1))
}

// position turns an offset in v.text into a position in the input.
func (v view) position(offset int) int {
	i := sort.SearchInts(v.before, offset+1) - 1
	word := v.kept[i]
	for range offset - v.before[i] {
		word &= word - 1
	}
	return i*64 + bits.TrailingZeros64(word)
}
