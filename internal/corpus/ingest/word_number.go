package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const wordLevels = 9

// property is a setting of a paragraph or a run: its own, or else the nearest of its styles'.
// The path starts with pPr or rPr.
func (w *wordReader) property(e *element, path ...string) *element {
	style := e.find(path[0], path[0][:1]+"Style")
	for range 20 { // Styles may be based on each other in a ring.
		if found := e.find(path...); found != nil || e == nil {
			return found
		}
		e = w.defined["style "+style.value()]
		style = e.find("basedOn")
	}
	return nil
}

// A wordList is the count of each level of a numbered list, where it has begun.
type wordList map[int]int

// listOf returns the list that a paragraph is in, that list's rules, and the paragraph's level.
func (w *wordReader) listOf(p *element) (instance, rules *element, depth int) {
	instance = w.defined["num "+w.property(p, "pPr", "numPr", "numId").value()]
	rules = w.defined["abstractNum "+instance.find("abstractNumId").value()]
	if link := rules.find("numStyleLink"); link != nil {
		linked := w.defined["num "+w.defined["style "+link.value()].find("pPr", "numPr", "numId").value()]
		rules = w.defined["abstractNum "+linked.find("abstractNumId").value()]
	}
	depth = number(w.property(p, "pPr", "numPr", "ilvl").value(), 0)
	for _, level := range rules.all("lvl") {
		if style := level.find("pStyle"); style != nil && style.value() == p.find("pPr", "pStyle").value() {
			depth = number(cmp.Or(p.find("pPr", "numPr", "ilvl").value(), level.attr("ilvl")), 0)
		}
	}
	return instance, rules, depth
}

// label counts a paragraph and returns the number or bullet that Word shows before it. The file has
// only the rules for those, and a contract refers to its clauses by them.
func (w *wordReader) label(p *element) string {
	instance, rules, depth := w.listOf(p)
	if rules == nil || depth < 0 || depth >= wordLevels || p.find("pPr", "rPr", "del") != nil || p.find("pPr", "rPr", "moveFrom") != nil {
		return ""
	}
	override := func(i int) *element { return atLevel(instance.all("lvlOverride"), i) }
	level := func(i int) *element { return cmp.Or(override(i).find("lvl"), atLevel(rules.all("lvl"), i)) }
	start := func(i int) int {
		return number(cmp.Or(override(i).find("startOverride"), level(i).find("start")).value(), 0)
	}

	// Lists with the same rules share their counts, but one that overrides a start begins anew.
	if w.lists[rules] == nil {
		w.lists[rules] = wordList{}
	}
	counts := w.lists[rules]
	if restart := override(depth); restart.find("startOverride") != nil && !w.restarted[restart] {
		w.restarted[restart] = true
		delete(counts, depth)
	}
	label := level(depth).find("lvlText").value()
	for i := range wordLevels {
		switch _, begun := counts[i]; {
		case i > depth && depth < number(level(i).find("lvlRestart").value(), i):
			delete(counts, i)
		case i <= depth && !begun:
			counts[i] = start(i)
		case i == depth:
			counts[i]++
		}
		if place := "%" + strconv.Itoa(i+1); level(depth).find("isLgl").on() {
			label = strings.ReplaceAll(label, place, strconv.Itoa(counts[i]))
		} else if strings.Contains(label, place) {
			label = strings.ReplaceAll(label, place, wordNumeral(counts[i], level(i)))
		}
	}
	if level(depth).find("numFmt").value() == "bullet" {
		label = "-"
	}
	return label + " "
}

func atLevel(elements []*element, level int) *element {
	if i := slices.IndexFunc(elements, func(e *element) bool { return e.attr("ilvl") == strconv.Itoa(level) }); i >= 0 {
		return elements[i]
	}
	return nil
}

func wordNumeral(n int, level *element) string {
	format := level.find("numFmt").value()
	switch format {
	case "none":
		return ""
	case "decimalZero":
		return fmt.Sprintf("%02d", n)
	}
	return numeral(n, map[string]string{
		"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I",
		"russianLower": "а", "russianUpper": "А",
	}[format])
}
