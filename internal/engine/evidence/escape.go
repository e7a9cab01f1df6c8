package evidence

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"delibera/internal/text/textfile"
)

var (
	diffHeader  = regexp.MustCompile(`(?m)^(diff --git |@@ -\d)`)
	escapedByte = regexp.MustCompile(`<\\x[89A-F][0-9A-F]>`)
)

// IsDiff also accepts text that only reports changes, such as "Binary files … differ".
func IsDiff(text string) bool {
	if text = StripColour(text); diffHeader.MatchString(text) {
		return true
	}
	unread, skipped := NewSource([]Document{{Text: text}}).Omissions()
	return len(unread)+len(skipped) > 0
}

// MixedDiff returns the text of a diff that is not all UTF-8, and false for any other data.
//
// Each file of a diff has its own encoding, so one is no reason to refuse the rest. A file that is
// not UTF-8 is read in charset. Failing that its bytes are escaped, as in <\xE9>, so that a change
// to one still shows.
func MixedDiff(data []byte, charset string) (string, bool) {
	if utf8.Valid(data) || !IsDiff(string(data)) {
		return "", false
	}
	var out bytes.Buffer
	for file := range bytes.SplitAfterSeq(bytes.TrimPrefix(data, []byte(bom)), []byte("\ndiff ")) {
		if text, err := textfile.Decode(file, charset); err == nil && !utf8.Valid(file) {
			file = text
		}
		for line := range bytes.Lines(file) {
			// Part of such a line may be valid by chance, and would show as other characters.
			valid := utf8.Valid(line)
			for _, b := range line {
				if valid || b < utf8.RuneSelf {
					out.WriteByte(b)
				} else {
					fmt.Fprintf(&out, `<\x%02X>`, b)
				}
			}
		}
	}
	return out.String(), true
}

// Escaped lists the files of diffs that have bytes which [MixedDiff] escaped, each once.
func Escaped(docs []Document) []string {
	if !slices.ContainsFunc(docs, func(doc Document) bool { return strings.Contains(doc.Text, `<\x`) }) {
		return nil
	}
	l := scan(docs)
	var paths []string
	for i := range l.blocks {
		if b := &l.blocks[i]; b.isHunk() && escapedByte.MatchString(l.text[b.From:b.To]) {
			paths = append(paths, label(l.pathOf(b)))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
