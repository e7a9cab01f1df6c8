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
)

// parseHTML converts a page in UTF-8 to Markdown.
func parseHTML(page []byte) (Document, error) {
	tree, err := html.ParseWithOptions(bytes.NewReader(page), html.ParseOptionEnableScripting(false))
	if err != nil {
		return Document{}, fmt.Errorf("the web page cannot be read: %w", err)
	}
	var doc Document
	for _, n := range slices.Collect(tree.Descendants()) {
		if n.Type != html.ElementNode {
			continue
		}
		switch n.Data {
		case "title":
			if n.Namespace == "" {
				doc.Title = cmp.Or(doc.Title, strings.TrimSpace(dom.CollectText(n)))
			}
		case "img", "svg":
			addOnce(&doc.Skipped, anImage)
		case "iframe", "frame", "object", "embed":
			addOnce(&doc.Unread, "a page or file embedded in the page")
		}
		markUp(n)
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
	text, err := c.ConvertNode(tree)
	doc.Text, doc.Marks = string(text), markdown(string(text)).Marks
	return doc, err
}

// markUp writes an element's markup into its text. It also makes plain spans of links and emphasis,
// because their Markdown would get in the way of quoting.
func markUp(n *html.Node) {
	if m := htmlMarkup(n); m.open != "" {
		n.InsertBefore(&html.Node{Type: html.TextNode, Data: m.open}, n.FirstChild)
		n.AppendChild(&html.Node{Type: html.TextNode, Data: m.close})
	}
	switch n.Data {
	case "a", "b", "strong", "i", "em", "img", "input", "textarea", "noscript":
		n.Data, n.DataAtom = "span", 0
	case "div":
		if n.Parent.Data == "ol" { // The converter would make one item of all that it holds.
			dom.UnwrapNode(n)
		}
	}
}

func htmlMarkup(n *html.Node) markup {
	second := dom.PrevSiblingElement(n) != nil
	switch name, kind := n.Data, strings.ToLower(attribute(n, "type")); {
	case name == "del", name == "s", name == "strike", isStruck(n) && !holdsOnlyElements(n):
		return deleted
	case name == "ins":
		return inserted
	case name == "sup", n.Parent.Data == "msup" && second:
		return raised
	case name == "sub", n.Parent.Data == "msub" && second:
		return lowered
	case n.Parent.Data == "mfrac" && second:
		return denominator
	case n.Parent.Data == "mfrac":
		return bracketed
	case name == "msqrt":
		return root
	case name == "img" && attribute(n, "alt") != "":
		return markup{open: "[image: " + attribute(n, "alt") + "]"}
	case name == "input" && (kind == "checkbox" || kind == "radio"):
		return markup{open: checkbox(has(n, "checked")) + " "}
	case name == "input" && kind != "hidden" && kind != "password":
		return markup{open: " " + attribute(n, "value") + " "}
	case name == "option":
		return markup{" " + checkbox(has(n, "selected")) + " ", " "}
	case name == "button", name == "label", name == "textarea", name == "img":
		return markup{" ", " "}
	}
	return markup{}
}

// isStruck also looks at the row or list around an element, which cannot hold markup itself.
func isStruck(n *html.Node) bool {
	return strings.Contains(strings.ToLower(attribute(n, "style")), "line-through") || holdsOnlyElements(n.Parent) && isStruck(n.Parent)
}

func holdsOnlyElements(n *html.Node) bool {
	return slices.Contains([]string{"table", "thead", "tbody", "tfoot", "tr", "ol", "ul"}, n.Data)
}

// renderList numbers items as a browser does. The converter knows nothing of value, type and
// reversed, and gives an empty item's number to the next.
func renderList(ctx converter.Context, w converter.Writer, list *html.Node) converter.RenderStatus {
	n, step := 1, 1
	if has(list, "reversed") {
		n, step = len(children(list, "li")), -1
	}
	n = number(attribute(list, "start"), n)
	style := attribute(list, "type")
	for name, first := range map[string]string{"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A", "lower-roman": "i", "upper-roman": "I"} {
		if strings.Contains(attribute(list, "style"), name) {
			style = first
		}
	}
	fmt.Fprint(w, "\n\n")
	for item := range list.ChildNodes() {
		if item.Type == html.ElementNode && item.Data == "li" {
			n = number(attribute(item, "value"), n)
			fmt.Fprint(w, numeral(n, cmp.Or(attribute(item, "type"), style)), ". ")
			n += step
		}
		fmt.Fprintln(w, strings.ReplaceAll(render(ctx, item), "\n", "\n   "))
	}
	fmt.Fprintln(w)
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
	fmt.Fprint(w, "\n\n", table(rows), "\n")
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
