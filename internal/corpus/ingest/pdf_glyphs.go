package ingest

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium/structs"
	"golang.org/x/text/unicode/norm"
)

type box struct{ left, bottom, right, top float32 }

func (b box) width() float32  { return b.right - b.left }
func (b box) height() float32 { return b.top - b.bottom }

func (b box) join(other box) box {
	return box{min(b.left, other.left), min(b.bottom, other.bottom), max(b.right, other.right), max(b.top, other.top)}
}

// inset takes a share of the width and of the height off each side.
func (b box) inset(x, y float32) box {
	return box{b.left + x*b.width(), b.bottom + y*b.height(), b.right - x*b.width(), b.top - y*b.height()}
}

func (b box) transform(m structs.FPDF_FS_MATRIX) box {
	point := func(x, y float32) box {
		x, y = m.A*x+m.C*y+m.E, m.B*x+m.D*y+m.F
		return box{x, y, x, y}
	}
	return point(b.left, b.bottom).join(point(b.right, b.top))
}

// verticalGap is zero if b reaches the middle of a glyph. The boxes of two lines may overlap, but not their middles.
func (b box) verticalGap(glyph box) float32 {
	return max(glyph.bottom+0.35*glyph.height()-b.top, b.bottom-glyph.bottom-0.6*glyph.height(), 0)
}

func (b box) holds(glyph box) bool {
	x := (glyph.left + glyph.right) / 2
	return x > b.left && x < b.right && b.verticalGap(glyph) == 0
}

// follows reports whether b goes on from the box before it, with no room for a space.
func (b box) follows(before box) bool {
	return b.bottom < before.top && b.top > before.bottom && b.left > before.left && b.left-before.right < before.height()/8
}

// A glyph is a character, and the text that was inserted before it.
type glyph struct {
	box
	char     rune
	struck   bool
	inserted string
}

// isBlank reports whether the glyph is a space, or of the kind that marks a blank to fill in.
func (g glyph) isBlank() bool {
	return unicode.IsSpace(g.char) || strings.ContainsRune("_.…", g.char)
}

// glyphs are those of a page. The last is a line break.
type glyphs []glyph

// lineEndHyphen is how PDFium gives a hyphen together with the line break after it.
const lineEndHyphen = '\x02'

// runs cuts the glyphs into those that lie between separators.
func (gs glyphs) runs(separates func(rune) bool) (runs []glyphs) {
	start := 0
	for i := range len(gs) + 1 {
		if i == len(gs) || separates(gs[i].char) {
			if start < i {
				runs = append(runs, gs[start:i])
			}
			start = i + 1
		}
	}
	return runs
}

// orderRightToLeft mends the words that PDFium reversed although the file had them in reading order.
func (gs glyphs) orderRightToLeft() {
	for _, word := range gs.runs(func(r rune) bool {
		return !unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Mn) || unicode.IsDigit(r)
	}) {
		if first, last := word[0], word[len(word)-1]; first.left < last.left && first.verticalGap(last.box) == 0 {
			slices.SortStableFunc(word, func(a, b glyph) int { return cmp.Compare(b.right, a.right) })
		}
	}
}

// fillBlanks moves a word into a blank of an earlier line if that is where it is printed. A form that
// was filled in by a signing service has all its values at the end of the page.
func (gs glyphs) fillBlanks() {
	lines := gs.runs(func(r rune) bool { return r == '\n' || r == lineEndHyphen })
	for i, line := range lines {
		for _, word := range line.runs(unicode.IsSpace) {
			at := word[0].join(word[len(word)-1].box)
			hasBlank := func(earlier glyphs) bool {
				extent := earlier[0].join(earlier[len(earlier)-1].box)
				return extent.holds(at) && extent.height() < 2*at.height() && at.height() < 2*extent.height() &&
					!slices.ContainsFunc(earlier, func(g glyph) bool { return !g.isBlank() && at.holds(g.box) })
			}
			if j := slices.IndexFunc(lines[:i], hasBlank); j >= 0 {
				after := 0
				for after < len(lines[j])-1 && (unicode.IsSpace(lines[j][after].char) || lines[j][after].right <= at.left) {
					after++
				}
				lines[j][after].inserted += word.text() + " "
				clear(word)
			}
		}
	}
}

func (gs glyphs) strike(area box) {
	for i := range gs {
		gs[i].struck = gs[i].struck || area.holds(gs[i].box)
	}
}

// insert puts text beside the nearest word, or after that word's line if it is not on it.
func (gs glyphs) insert(text string, at box) {
	i, least := 0, float32(math.MaxFloat32)
	for j, g := range gs {
		if distance := 10*at.verticalGap(g.box) + max(g.left-at.right, at.left-g.right, 0); g.char > ' ' && distance <= least {
			i, least = j, distance
		}
	}
	apart := at.verticalGap(gs[i].box) > 0
	if !apart && gs[i].left >= at.right {
		gs[i].inserted += text + " "
		return
	}
	for gs[i].char != '\n' && (apart || gs[i].char != ' ') {
		i++
	}
	gs[i].inserted += " " + text
}

// text joins a word that a line's end divides, and gives a ligature as its letters.
func (gs glyphs) text() string {
	var out writer
	var before glyph
	for i, g := range gs {
		next, text := gs[min(i+1, len(gs)-1)], string(g.char)
		switch {
		case g.char == '\n' && next.follows(before.box) && g.inserted == "":
			continue // PDFium breaks a line where text is raised.
		case g.char == lineEndHyphen:
			text = "-"
			if unicode.IsLetter(before.char) && unicode.IsLower(next.char) {
				text = ""
			}
		case unicode.IsSpace(g.char):
			g.struck = before.struck && next.struck && g.inserted == ""
		case unicode.IsControl(g.char), g.char == '\u00AD':
			text = ""
		case g.isExponent(before):
			text = "^" + text
		case g.char >= '\uFB00' && g.char <= '\uFEFC', unicode.Is(unicode.Radical, g.char):
			text = norm.NFKC.String(text)
		}
		if g.inserted != "" {
			out.write(nil, g.inserted)
		}
		if g.struck {
			out.write([]markup{struck}, text)
		} else {
			out.write(nil, text)
		}
		before = g
	}
	return out.text()
}

// isExponent reports whether a digit or a sign is raised after a number, which it would otherwise seem part of.
func (g glyph) isExponent(before glyph) bool {
	return strings.ContainsRune("0123456789+-−", g.char) && strings.ContainsRune("0123456789.,", before.char) &&
		g.follows(before.box) && g.bottom > before.bottom+before.height()/5 && g.height() < 0.9*before.height()
}
