package export

import (
	"bytes"
	_ "embed"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"delibera/internal/text/plain"
)

//go:embed markdown.tmpl
var markdownSource string

var markdown = template.Must(template.New("markdown").
	Funcs(template.FuncMap{"line": line, "quote": quote, "code": code}).
	Parse(markdownSource))

// Markdown is the verdict and then the transcript. What users and models wrote
// is escaped, so it can add no heading, link, image or HTML to the page.
func Markdown(r Record) ([]byte, error) {
	var page bytes.Buffer
	if err := markdown.Execute(&page, r); err != nil {
		return nil, fmt.Errorf("write markdown: %w", err)
	}
	return page.Bytes(), nil
}

var (
	markup = regexp.MustCompile("[\\\\`*_\\[\\]<>#&|~]")
	// underline matches a line that would turn the line above it into a heading.
	underline = regexp.MustCompile(`(?m)^([ \t]*)([-=:]+[ \t]*)$`)
	// address matches text that a viewer would turn into a link even without brackets.
	address   = regexp.MustCompile(`(?i)(www)(\.)|(://|@)`)
	backticks = regexp.MustCompile("`+")
)

func escape(text string) string {
	text = markup.ReplaceAllString(plain.Text(text), `\$0`)
	text = address.ReplaceAllString(text, `$1\$2$3`)
	return underline.ReplaceAllString(text, `$1\$2`)
}

func line(text string) string { return strings.Join(strings.Fields(escape(text)), " ") }

func quote(text string) string {
	return "> " + strings.ReplaceAll(escape(strings.TrimSpace(plain.Text(text))), "\n", "\n> ")
}

// code puts text in a fence that is longer than any run of backticks inside it.
func code(text string) string {
	text = plain.Text(text)
	longest := 2
	for _, run := range backticks.FindAllString(text, -1) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + text + "\n" + fence
}
