package evidence

import (
	"math/bits"
	"slices"
	"sort"
	"strings"
)

// A view is the input as one might quote it: folded, and without diff markers. The
// nth character that is kept of the input is the nth character of text. So two
// bitsets map positions between them, at half a byte for each byte of the input.
type view struct {
	text   string
	skip   byte   // the marker of the lines that are left out, or zero
	kept   bitset // where the characters start in the input
	starts bitset // where they start in text, and where text ends
}

// newViews returns the new side of the diffs, the old side if it differs, and
// both sides together. The last also drops a + or - that begins a line of prose,
// so that a list is found with or without its bullets.
func newViews(l *layout) []*view {
	views := []*view{newView(l, '-')}
	if slices.ContainsFunc(l.blocks, func(b block) bool { return b.isHunk() }) {
		views = append(views, newView(l, '+'))
	}
	both := newView(l, 0)
	// Where nothing is removed the texts are equal, and one copy serves both views.
	if both.text == views[0].text {
		both.text = views[0].text
	}
	return append(views, both)
}

func newView(l *layout, skip byte) *view {
	v := &view{skip: skip}
	var text strings.Builder
	text.Grow(len(l.text))
	for _, b := range l.blocks {
		if b.kind == payload {
			continue
		}
		end := b.From
		for line := range strings.Lines(l.text[b.From:b.To]) {
			end += len(line)
			if v.leavesOut(&b, line) {
				continue
			}
			if sign(line) != 0 && (b.isHunk() || skip == 0) {
				line = line[1:]
			}
			for i, folded := range foldEach(line) {
				v.kept.add(end - len(line) + i)
				v.starts.add(text.Len())
				text.WriteString(folded)
			}
		}
	}
	v.text = text.String()
	if text.Len() < text.Cap()/2 {
		v.text = strings.Clone(v.text) // so that the unused room can be collected
	}
	v.starts.add(len(v.text))
	return v
}

// leavesOut reports whether the line of b that begins text is no part of v.
func (v *view) leavesOut(b *block, text string) bool {
	return v.skip != 0 && b.marker(text) == v.skip || b.kind == hunk && strings.HasPrefix(text, `\`)
}

// offset turns a position in the input into one in v.text.
func (v *view) offset(pos int) int { return v.starts.nth(v.kept.countBelow(pos)) }

// position is where the character that holds an offset of v.text starts in the input.
func (v *view) position(offset int) int { return v.kept.nth(v.starts.countBelow(offset+1) - 1) }

// A bitset is a set of numbers that can be counted and indexed quickly.
type bitset struct {
	words  []uint64
	before []int // how many numbers the words before each one hold
	size   int
}

// add takes a number that is greater than all before it.
func (s *bitset) add(n int) {
	for len(s.words) <= n/64 {
		s.words, s.before = append(s.words, 0), append(s.before, s.size)
	}
	s.words[n/64] |= 1 << (n % 64)
	s.size++
}

func (s *bitset) countBelow(n int) int {
	if n/64 >= len(s.words) {
		return s.size
	}
	return s.before[n/64] + bits.OnesCount64(s.words[n/64]&(1<<(n%64)-1))
}

// nth is the number that has n smaller ones in the set.
func (s *bitset) nth(n int) int {
	i := sort.SearchInts(s.before, n+1) - 1
	word := s.words[i]
	for range n - s.before[i] {
		word &= word - 1
	}
	return i*64 + bits.TrailingZeros64(word)
}
