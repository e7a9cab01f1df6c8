package ingest

import (
	"cmp"
	"errors"
	"math"
	"strings"

	"github.com/ledongthuc/pdf"

	"delibera/internal/corpus"
)

// A PDF places glyphs and knows no words or lines. These gaps, in ems, make them.
const (
	wordGap      = 0.15
	lineGap      = 0.6
	paragraphGap = 1.8

	maxFormDepth = 16
)

// A matrix is an affine transform, in the order that PDF writes one.
type matrix [6]float64

func shift(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y} }

func matrixOf(args []pdf.Value) matrix {
	m := shift(0, 0)
	for i, arg := range args[:min(len(args), len(m))] {
		m[i] = arg.Float64()
	}
	return m
}

func (m matrix) then(n matrix) matrix {
	return matrix{
		m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3],
		m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5],
	}
}

// A pen is the part of the graphics state that bears on where text goes.
type pen struct {
	space                    matrix // from the stream's coordinates to the page's
	font                     *font
	size, stretch, leading   float64
	charSpacing, wordSpacing float64
}

// A typist writes out pages in the order they are drawn, which keeps columns apart.
type typist struct {
	text  strings.Builder
	fonts map[string]*font // by their definition
	end   matrix           // where on the page the last glyph ended
	// pictured says that the page has an image.
	pictured bool
}

func (t *typist) page(page pdf.Page) error {
	t.pictured = false
	s := sheet{typist: t, resources: page.Resources(), pen: pen{space: shift(0, 0), stretch: 1}}
	err := s.draw(page.V.Key("Contents"))
	t.text.WriteByte('\n')
	return err
}

// separate writes the white space that stands for the way from the last glyph to here.
func (t *typist) separate(here matrix, size float64) {
	text := t.text.String()
	if text == "" || strings.HasSuffix(text, "\n") {
		return
	}
	dx, dy, scale := here[4]-t.end[4], here[5]-t.end[5], math.Hypot(here[0], here[1])
	em := math.Abs(size) * math.Hypot(here[2], here[3])
	along, across := (dx*here[0]+dy*here[1])/scale/em, math.Abs(dy*here[0]-dx*here[1])/scale/em
	switch {
	case across > paragraphGap:
		t.text.WriteString("\n\n")
	case across > lineGap:
		t.text.WriteByte('\n')
	case (along > wordGap || along < -1) && !strings.HasSuffix(text, " "):
		t.text.WriteByte(' ')
	}
}

// A sheet follows one stream of drawing operators: a page, or a form within one.
type sheet struct {
	*typist
	pen
	saved     []pen
	line, at  matrix // the start of the line, and the next glyph
	resources pdf.Value
	named     map[string]*font
	depth     int
	err       error
}

func (s *sheet) draw(stream pdf.Value) error {
	s.named = map[string]*font{}
	err := interpret(stream, func(op string, args []pdf.Value, _ *pdf.Stack) {
		if s.err == nil && s.text.Len() <= corpus.MaxTextBytes {
			// A missing operand reads as zero.
			var operands [3]pdf.Value
			copy(operands[:], args)
			s.set(op, args, operands)
			s.paint(op, operands)
		}
	})
	return cmp.Or(s.err, err)
}

// set follows the operators that change the pen or move it.
func (s *sheet) set(op string, args []pdf.Value, operands [3]pdf.Value) {
	a, b := operands[0].Float64(), operands[1].Float64()
	switch op {
	case "q":
		s.saved = append(s.saved, s.pen)
	case "Q":
		if last := len(s.saved) - 1; last >= 0 {
			s.pen, s.saved = s.saved[last], s.saved[:last]
		}
	case "cm":
		s.space = matrixOf(args).then(s.space)
	case "Tf":
		s.font, s.size = s.lookUp(operands[0].Name()), b
	case "Tc":
		s.charSpacing = a
	case "Tw":
		s.wordSpacing = a
	case "Tz":
		s.stretch = a / 100
	case "TL":
		s.leading = a
	case "BT":
		s.startLine(shift(0, 0))
	case "Tm":
		s.startLine(matrixOf(args))
	case "TD":
		s.leading = -b
		fallthrough
	case "Td":
		s.startLine(shift(a, b).then(s.line))
	case `"`:
		s.wordSpacing, s.charSpacing = a, b
		fallthrough
	case "T*", "'":
		s.startLine(shift(0, -s.leading).then(s.line))
	}
}

// paint follows the operators that put text on the page.
func (s *sheet) paint(op string, operands [3]pdf.Value) {
	switch op {
	case "Tj", "'":
		s.show(operands[0].RawString())
	case `"`:
		s.show(operands[2].RawString())
	case "TJ":
		for _, item := range elements(operands[0]) {
			s.show(item.RawString())
			s.advance(-item.Float64() / 1000 * s.size)
		}
	case "BI":
		s.pictured = true
	case "Do":
		object := s.resources.Key("XObject").Key(operands[0].Name())
		s.pictured = s.pictured || object.Key("Subtype").Name() == "Image"
		s.form(object)
	}
}

func (s *sheet) startLine(m matrix) { s.line, s.at = m, m }

func (s *sheet) advance(by float64) { s.at = shift(by*s.stretch, 0).then(s.at) }

func (s *sheet) show(raw string) {
	if s.font == nil {
		s.font = s.lookUp("")
	}
	for n := s.font.codeBytes; len(raw) >= n && s.text.Len() <= corpus.MaxTextBytes; raw = raw[n:] {
		letters, width := s.font.glyph(raw[:n])
		if letters != " " {
			s.separate(s.at.then(s.space), s.size)
		}
		s.text.WriteString(letters)
		s.advance(width*s.size + s.charSpacing)
		s.end = s.at.then(s.space)
		if raw[:n] == " " {
			s.advance(s.wordSpacing)
		}
	}
}

func (s *sheet) lookUp(name string) *font {
	if s.named[name] == nil {
		definition := s.resources.Key("Font").Key(name)
		key := definition.String()
		if s.fonts[key] == nil {
			s.fonts[key], s.err = newFont(definition)
		}
		s.named[name] = s.fonts[key]
	}
	return s.named[name]
}

func (s *sheet) form(object pdf.Value) {
	if object.Key("Subtype").Name() != "Form" {
		return
	}
	if s.depth == maxFormDepth {
		s.err = errors.New(damaged)
		return
	}
	inner := sheet{typist: s.typist, pen: s.pen, resources: s.resources, depth: s.depth + 1}
	if own := object.Key("Resources"); !own.IsNull() {
		inner.resources = own
	}
	inner.space = matrixOf(elements(object.Key("Matrix"))).then(s.space)
	s.err = inner.draw(object)
}
