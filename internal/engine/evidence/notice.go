package evidence

import (
	"path"
	"regexp"
	"strings"
)

// A notice is a line with which a diff tells of a change in place of showing it.
// Most are plain English, so prose can have their form by chance.
type notice struct {
	*file
	// sure says that the line would not be found in prose.
	sure bool
}

var (
	submoduleNotice = regexp.MustCompile(`^Submodule (.+) (?:[0-9a-f]{4,64}\.{2,3}[0-9a-f]{4,64}(?: \(.*\))?:?|contains (?:modified|untracked) content)$`)
	onlyInNotice    = regexp.MustCompile(`^Only in (.+?): (.+)$`)
	differNotice    = regexp.MustCompile(`^(?:Binary files|Files|Symbolic links) (.+?) and (.+) differ$`)
	typeNotice      = regexp.MustCompile(`^File (.+?) is a .+ while file (.+?) is a .+$`)
	// pathLike matches one word with a slash or an extension in it.
	pathLike = regexp.MustCompile(`^\S*(?:/\S*\w|\.[A-Za-z]\w*)$`)
)

// readNotice reads the line at c, if it has the form of a notice.
func readNotice(c cursor) (notice, bool) {
	text := strings.TrimRight(c.line, " ")
	switch first, _, _ := strings.Cut(text, " "); first {
	case "*":
		if name, ok := strings.CutPrefix(text, "* Unmerged path "); ok {
			return notice{&file{path: name, unseen: unmerged}, true}, true
		}
	case "Submodule":
		if m := submoduleNotice.FindStringSubmatch(text); m != nil {
			return notice{&file{path: m[1], unseen: submodule}, true}, true
		}
	case "Only":
		if m := onlyInNotice.FindStringSubmatch(text); m != nil {
			sure := !strings.Contains(m[1]+m[2], " ") && (pathLike.MatchString(m[1]) || pathLike.MatchString(m[2]))
			return notice{&file{path: path.Join(m[1], m[2]), unseen: oneSideOnly}, sure}, true
		}
	case "Binary":
		return readPair(differNotice, text, binaryFile)
	case "Files", "Symbolic":
		return readPair(differNotice, text, notShown)
	case "File":
		return readPair(typeNotice, text, notShown)
	}
	return notice{}, false
}

// readPair reads a notice that names the old file and the new one.
func readPair(form *regexp.Regexp, text string, why reason) (notice, bool) {
	m := form.FindStringSubmatch(text)
	if m == nil {
		return notice{}, false
	}
	f := &file{unseen: why, binary: why == binaryFile}
	f.name(m[1], m[2])
	sure := pathLike.MatchString(m[1]) && pathLike.MatchString(m[2]) ||
		strings.Contains(m[1], "/") && strings.Contains(m[2], "/")
	return notice{f, sure}, true
}

func (c cursor) atSureNotice() bool {
	n, _ := readNotice(c)
	return n.sure
}

// noticeRun skips the lines from c that have the form of notices. They are
// taken for notices if one of them is sure, if a file's diff follows at once, or
// if they are the whole document and do not end as a sentence does.
func noticeRun(c cursor) (end cursor, found bool) {
	last := ""
	for end = c; !end.done(); end = end.next() {
		n, ok := readNotice(end)
		if !ok {
			break
		}
		found, last = found || n.sure, end.line
	}
	if last == "" {
		return end, false
	}
	alone := c.number == 1 && end.atBlankEnd() && strings.TrimRight(last, ".!?") == last
	return end, found || alone || end.atFile()
}

// scanNotices also takes the lines for notices if they follow a diff at once.
func (s *scanner) scanNotices() bool {
	end, found := noticeRun(s.cursor)
	if end.pos == s.cursor.pos || !found && !s.afterDiff() {
		return false
	}
	for s.cursor.pos < end.pos {
		n, _ := readNotice(s.cursor)
		s.emitHeader(n.file, s.cursor.next())
	}
	s.file = nil
	return true
}
