package ingest

import "strings"

const (
	maxLevel  = 6
	maxIndent = 3 // a line with a deeper indent is code
)

// markdown finds the headings and leaves the text as it was written. One pass
// over the lines is enough for that, where a full parser has quadratic cases.
func markdown(text string) Document {
	doc := Document{Text: text}
	var (
		at    = frontMatter(text)
		fence string // the run of marks that opened the code block
		above string // the paragraph so far
	)
	for line := range strings.Lines(text[at:]) {
		start, bare := at, strings.TrimSpace(line)
		at += len(line)
		paragraph := above
		above = ""
		switch level, title := hashHeading(line); {
		case fence != "":
			if strings.HasPrefix(bare, fence) && strings.Trim(bare, fence[:1]) == "" {
				fence = ""
			}
		case bare == "":
		case openFence(bare) != "":
			fence = openFence(bare)
		case level > 0:
			doc.Marks = append(doc.Marks, mark{Start: start, End: at, Level: level, Title: title})
		case underline(bare) == 0:
			above = text[start-len(paragraph) : at]
		case mayBeTitle(paragraph):
			doc.Marks = append(doc.Marks, mark{Start: start - len(paragraph), End: at, Level: underline(bare), Title: paragraph})
		}
	}
	return doc
}

// frontMatter is the length of a YAML preamble, whose comments and closing line
// would be mistaken for headings.
func frontMatter(text string) int {
	at, number := 0, 0
	for line := range strings.Lines(text) {
		at, number = at+len(line), number+1
		switch bare := strings.TrimRight(line, " \t\n"); {
		case number == 1 && bare != "---", number == 2 && bare == "":
			return 0
		case number > 1 && bare == "---":
			return at
		}
	}
	return 0
}

func hashHeading(line string) (level int, title string) {
	marked := strings.TrimLeft(line, " ")
	title = strings.TrimLeft(marked, "#")
	level = len(marked) - len(title)
	if level == 0 || level > maxLevel || len(line)-len(marked) > maxIndent || strings.IndexAny(title, " \t") != 0 {
		return 0, ""
	}
	title = strings.TrimSpace(title)
	if open := strings.TrimRight(title, "#"); strings.HasSuffix(open, " ") {
		title = open // but "C#" keeps its sign
	}
	return level, title
}

// openFence returns the marks that open a code block. It allows a bullet, as lists contain code too.
func openFence(line string) string {
	line = strings.TrimLeft(line, "-*+.0123456789 ")
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	info := strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(info, "`") {
		return "" // code within a line
	}
	return line[:len(line)-len(info)]
}

// underline is the level of heading that a row of = or - makes, or 0.
func underline(line string) int {
	switch {
	case strings.Trim(line, "=") == "":
		return 1
	case len(line) > 1 && strings.Trim(line, "-") == "":
		return 2
	}
	return 0
}

// mayBeTitle tells an underlined heading from a list, a table or prose that a
// rule happens to follow.
func mayBeTitle(paragraph string) bool {
	return strings.Count(paragraph, "\n") == 1 && !strings.ContainsAny(paragraph[:1], "-*+>|< \t")
}
