package evidence

import (
	"errors"
	"regexp"
)

var (
	errCombined = errors.New("this is a combined diff of a merge (diff --cc), which leaves out every change that merged cleanly: " +
		"compare the merge with one parent, as in `git diff MERGE^ MERGE`, or use `git diff HEAD` during a merge")
	errWordDiff = errors.New("this is a word diff (--word-diff or --color-words), which does not show whole lines before and after: " +
		"run `git diff` without that option")
)

var (
	combinedHunk   = regexp.MustCompile(`^@@@+(?: -\d+(?:,\d+)?){2,} \+\d+(?:,\d+)? @@@`)
	combinedDetail = regexp.MustCompile(`^(?:index [0-9a-f]+,|mode \d+,|--- )`)
	wordChange     = regexp.MustCompile(`\[-.+-\]|\{\+.+\+\}`)
	colouredHeader = regexp.MustCompile(`(?m)^(?:\x1b\[[0-9;]*m)+(?:diff --(?:git|cc|combined) |@@+ -\d)`)
	colourCode     = regexp.MustCompile(`\x1b\[[0-9;]*m`)
)

// CheckDiff refuses the forms of diff that cannot be reviewed line by line: the
// combined diff of a merge, and a word diff. Its error says what to run instead.
func CheckDiff(text string) error {
	plain := StripColour(text)
	for c := (cursor{text: plain}).next(); !c.done(); c = c.next() {
		if c.atCombinedHeader() || c.atCombinedHunk() {
			return errCombined
		}
		if !c.has("@@") {
			continue
		}
		if h, ok := readHunk(c); ok && h.isWordDiff(len(plain) < len(text)) {
			return errWordDiff
		}
	}
	return nil
}

// StripColour takes the colours out of a diff that git coloured. Any other text
// is left alone, since a plain diff may add a line that has colour codes.
func StripColour(text string) string {
	if !colouredHeader.MatchString(text) {
		return text
	}
	return colourCode.ReplaceAllString(text, "")
}

func (c cursor) atCombinedHeader() bool {
	return (c.has("diff --cc ") || c.has("diff --combined ")) && combinedDetail.MatchString(c.next().line)
}

func (c cursor) atCombinedHunk() bool { return c.has("@@@") && combinedHunk.MatchString(c.line) }

// combinedEnd skips the rest of a file's combined diff. With two columns of
// markers its lines can look like "---" and "+++", so those end it only above a hunk.
func combinedEnd(c cursor) cursor {
	for !c.done() && !c.has("diff ") && !c.atCommit() && !c.atSureNotice() && !c.has("```") {
		if c.atNames() && c.next().next().has("@@ ") {
			break
		}
		c = c.next()
	}
	return c
}

// isWordDiff recognises a word diff by what it lacks, since an ordinary diff may
// contain any text. Its lines have no markers, so they do not add up to the counts as
// markers would, although all of them are there. coloured says that the marks of
// its changes may have been colours.
func (h *numberedHunk) isWordDiff(coloured bool) bool {
	if h.end.line == "~" {
		return true // the porcelain form ends each line so
	}
	if h.changed() && !h.isCut() {
		return false
	}
	end, lines, marked := wordDiffEnd(h.body), 0, coloured
	for c := h.body; c.pos < end.pos && lines < h.oldCount+h.newCount; c = c.next() {
		marked = marked || !c.has("+") && wordChange.MatchString(c.line)
		lines++
	}
	// Indents and bullets can pass for markers on every line. So can the lines of an
	// ordinary hunk that was cut off, but it is then short of both its counts.
	if h.end.pos >= end.pos && (h.added > 0 || lines < h.oldCount) {
		return false
	}
	return marked && lines >= h.newCount
}

func wordDiffEnd(c cursor) cursor {
	for !c.done() && !c.has("@@ -") && !c.atFile() && !c.atCommit() && !c.atSureNotice() {
		c = c.next()
	}
	return c
}
