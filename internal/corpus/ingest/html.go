package ingest

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"

	"delibera/internal/text/textfile"
)

// declaredCharset is the one that a page names in a meta element, or empty.
func declaredCharset(page []byte) string {
	// The bare Windows-1252 is the library's guess for a page that declares nothing.
	if encoding, name, _ := charset.DetermineEncoding(page, ""); encoding != charmap.Windows1252 && !textfile.IsUTF8(page) {
		return name
	}
	return ""
}

// parseHTML converts a page in UTF-8 to Markdown.
func parseHTML(page []byte) (Document, error) {
	root, err := html.ParseWithOptions(bytes.NewReader(page), html.ParseOptionEnableScripting(false))
	if err != nil {
		return Document{}, fmt.Errorf("the web page cannot be read: %w", err)
	}
	var title string
	for _, n := range slices.Collect(root.Descendants()) {
		if n.Type == html.ElementNode && n.Data == "title" && n.Namespace == "" {
			title = cmp.Or(title, dom.CollectText(n))
		}
		spellOut(n)
	}
	c := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false))))
	for _, unseen := range []string{"title", "svg", "template", "noembed", "noframes", "annotation"} {
		c.Register.TagType(unseen, converter.TagTypeRemove, converter.PriorityEarly)
	}
	// The converter writes < and > as entities. Escaping first lets that be undone exactly.
	escape := strings.NewReplacer("&", "&amp;", "\u00AD", "")
	c.Register.TextTransformer(func(_ converter.Context, text string) string { return escape.Replace(text) }, converter.PriorityEarly)
	c.Register.TextTransformer(func(_ converter.Context, text string) string { return html.UnescapeString(text) }, converter.PriorityLate)
	c.Register.RendererFor("ol", converter.TagTypeBlock, renderList, converter.PriorityEarly)
	c.Register.RendererFor("table", converter.TagTypeBlock, renderTable, converter.PriorityEarly)
	text, err := c.ConvertNode(root)
	doc := markdown(string(text))
	doc.Title = strings.TrimSpace(title)
	return doc, err
}

// spellOut puts into an element's text what its look tells a reader. It makes a span of one
// whose Markdown would only stand between the words that a member quotes.
func spellOut(n *html.Node) {
	if n.Type != html.ElementNode {
		return
	}
	var m markup
	switch name, kind := n.Data, strings.ToLower(attribute(n, "type")); {
	case name == "del", name == "s", name == "strike", strings.Contains(strings.ToLower(attribute(n, "style")), "line-through"):
		m = deleted
	case name == "ins":
		m = inserted
	case name == "sup":
		m = raised
	case name == "sub":
		m = lowered
	case name == "img" && attribute(n, "alt") != "":
		m.open = "[image: " + attribute(n, "alt") + "]"
	case name == "input" && (kind == "checkbox" || kind == "radio"):
		m.open = checkbox(has(n, "checked")) + " "
	case name == "input" && kind != "hidden" && kind != "password":
		m.open = " " + attribute(n, "value") + " "
	case name == "option":
		m = markup{" " + checkbox(has(n, "selected")) + " ", " "}
	case name == "button", name == "label", name == "textarea", name == "img":
		m = markup{" ", " "}
	}
	if slices.Contains([]string{"a", "b", "strong", "i", "em", "img", "input", "textarea"}, n.Data) {
		n.Data, n.DataAtom = "span", 0
	}
	if m.open != "" {
		n.InsertBefore(&html.Node{Type: html.TextNode, Data: m.open}, n.FirstChild)
		n.AppendChild(&html.Node{Type: html.TextNode, Data: m.close})
	}
}

// renderList numbers items as a browser does. The converter knows nothing of value, type and
// reversed, and gives an empty item's number to the next.
func renderList(ctx converter.Context, w converter.Writer, list *html.Node) converter.RenderStatus {
	n, step := 1, 1
	if has(list, "reversed") {
		n, step = len(children(list, "li")), -1
	}
	n = number(attribute(list, "start"), n)
	w.WriteString("\n\n")
	for item := range list.ChildNodes() {
		if item.Type == html.ElementNode && item.Data == "li" {
			n = number(attribute(item, "value"), n)
			w.WriteString(numeral(n, cmp.Or(attribute(item, "type"), attribute(list, "type"))) + ". ")
			n += step
		}
		w.WriteString(strings.NewReplacer("\n\n", "\n   ", "\n", "\n   ").Replace(render(ctx, item)) + "\n")
	}
	w.WriteString("\n")
	return converter.RenderSuccess
}

// renderTable stands in for the converter's plugin, which misplaces a cell that spans rows after one
// that spans columns, and runs the cells together if one holds a list.
func renderTable(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
	var rows [][]cell
	for _, group := range children(n, "thead", "tbody", "tfoot") {
		lines := children(group, "tr")
		for i, line := range lines {
			var row []cell
			for _, c := range children(line, "td", "th") {
				down := min(cmp.Or(number(attribute(c, "rowspan"), 1), len(lines)), len(lines)-i)
				row = append(row, cell{text: render(ctx, c), columns: number(attribute(c, "colspan"), 1), rows: down})
			}
			rows = append(rows, row)
		}
	}
	ctx.RenderNodes(ctx, w, children(n, "caption")...)
	w.WriteString("\n\n" + table(rows) + "\n")
	return converter.RenderSuccess
}

func render(ctx converter.Context, n *html.Node) string {
	var out bytes.Buffer
	ctx.RenderNodes(ctx, &out, n)
	lines := slices.DeleteFunc(strings.Split(out.String(), "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func children(n *html.Node, names ...string) []*html.Node {
	return slices.DeleteFunc(dom.AllChildElements(n), func(child *html.Node) bool { return !slices.Contains(names, child.Data) })
}

func attribute(n *html.Node, name string) string { return dom.GetAttributeOr(n, name, "") }

func has(n *html.Node, name string) bool {
	_, ok := dom.GetAttribute(n, name)
	return ok
}
