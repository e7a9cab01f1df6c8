package ingest

import (
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/ledongthuc/pdf"
	"golang.org/x/text/unicode/norm"
)

const maxCode = 0xFFFF

// A font gives the letters and the width of each code in a string. The library
// knows no widths for two-byte fonts, and often passes over a font's own table
// of letters.
type font struct {
	codeBytes int
	letters   map[int]string
	fallback  pdf.TextEncoding // nil if the codes mean nothing without the table
	// Widths are in ems. The standard fonts come with none, so there any move
	// to the right counts as a space.
	widths       map[int]float64
	defaultWidth float64
}

func newFont(v pdf.Value) (*font, error) {
	f := &font{codeBytes: 1, letters: map[int]string{}, widths: map[int]float64{}}
	composite := v.Key("Subtype").Name() == "Type0"
	if composite {
		f.codeBytes = 2
		f.readCompositeWidths(v.Key("DescendantFonts").Index(0))
	} else {
		f.readSimpleWidths(v)
	}
	table := v.Key("ToUnicode")
	if !composite && (table.IsNull() || !v.Key("Encoding").IsNull()) || v.Key("Encoding").Name() == "UniGB-UCS2-H" {
		f.fallback = (&pdf.Font{V: v}).Encoder()
	}
	return f, interpret(table, func(op string, args []pdf.Value, stack *pdf.Stack) {
		switch op {
		case "findresource":
			stack.Push(v) // the interpreter wants a dictionary here, and any will do
		case "endbfchar":
			for ; len(args) >= 2; args = args[2:] {
				f.readRange(args[0], args[0], args[1])
			}
		case "endbfrange":
			for ; len(args) >= 3; args = args[3:] {
				f.readRange(args[0], args[1], args[2])
			}
		}
	})
}

func (f *font) readSimpleWidths(v pdf.Value) {
	unit, first := 0.001, int(v.Key("FirstChar").Int64())
	if own := v.Key("FontMatrix"); own.Len() > 0 {
		unit = own.Index(0).Float64()
	}
	for i, width := range elements(v.Key("Widths")) {
		f.widths[first+i] = width.Float64() * unit
	}
}

// readCompositeWidths reads runs of "first [widths]" and "first last width".
func (f *font) readCompositeWidths(v pdf.Value) {
	f.defaultWidth = 1
	if width := v.Key("DW"); !width.IsNull() {
		f.defaultWidth = width.Float64() / 1000
	}
	for runs := elements(v.Key("W")); len(runs) >= 2; runs = runs[2:] {
		first := max(0, int(runs[0].Int64()))
		for i, width := range elements(runs[1]) {
			f.widths[first+i] = width.Float64() / 1000
		}
		if runs[1].Kind() != pdf.Array && len(runs) >= 3 {
			for code := first; code <= min(int(runs[1].Int64()), maxCode); code++ {
				f.widths[code] = runs[2].Float64() / 1000
			}
			runs = runs[1:]
		}
	}
}

// readRange takes letters that are listed, or that count up from the first.
func (f *font) readRange(low, high, letters pdf.Value) {
	first, last := codeOf(low.RawString()), codeOf(high.RawString())
	for code := first; code <= last; code++ {
		raw, step := letters.RawString(), code-first
		if letters.Kind() == pdf.Array {
			raw, step = letters.Index(step).RawString(), 0
		}
		units := make([]uint16, len(raw)/2)
		if _, err := binary.Decode([]byte(raw), binary.BigEndian, units); err == nil && len(units) > 0 {
			units[len(units)-1] += uint16(step)
			f.letters[code] = searchable(string(utf16.Decode(units)))
		}
	}
}

func codeOf(raw string) int {
	code := 0
	for _, b := range []byte(raw) {
		code = (code<<8 | int(b)) & maxCode
	}
	return code
}

func (f *font) glyph(raw string) (letters string, width float64) {
	code := codeOf(raw)
	letters, known := f.letters[code]
	if !known {
		letters = string(utf8.RuneError)
		if f.fallback != nil {
			letters = searchable(f.fallback.Decode(raw))
		}
		f.letters[code] = letters
	}
	if width, known = f.widths[code]; !known {
		width = f.defaultWidth
	}
	return letters, width
}

// searchable spells out ligatures, and swaps radicals for the Chinese characters
// that share their glyphs. Full normalization would also turn 10² into 102.
func searchable(letters string) string {
	var out strings.Builder
	for _, r := range letters {
		switch {
		case r >= 'ﬀ' && r <= 'ﬆ', unicode.Is(unicode.Radical, r):
			out.WriteString(norm.NFKC.String(string(r)))
		case unicode.IsSpace(r):
			out.WriteByte(' ')
		case unicode.IsControl(r):
			out.WriteRune(utf8.RuneError)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
