package openapi

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed" // for the page and its style
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
)

// policy lets a page have its own style, and nothing else.
func policy() string {
	sum := sha256.Sum256([]byte(style))
	return fmt.Sprintf("default-src 'none'; style-src 'sha256-%s'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
		base64.StdEncoding.EncodeToString(sum[:]))
}

// render makes the reference page from the document's JSON.
func render(text []byte) ([]byte, error) {
	var doc document
	if err := json.Unmarshal(text, &doc); err != nil {
		return nil, err
	}
	byTag, err := doc.operations()
	if err != nil {
		return nil, err
	}
	code := regexp.MustCompile("`([^`]+)`")
	page, err := template.New("page").Funcs(template.FuncMap{
		"style":      func() template.CSS { return template.CSS(style) },
		"operations": func(tag string) []operation { return byTag[tag] },
		"header":     func(h parameter) parameter { return doc.Components.Headers.Resolve(h.Ref, h) },
		"curl":       curl,
		"prose": func(text string) template.HTML {
			return template.HTML(code.ReplaceAllString(template.HTMLEscapeString(text), "<code>$1</code>"))
		},
	}).Parse(layout)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = page.Execute(&html, doc)
	return html.Bytes(), err
}

// operations returns the document's operations by tag, each with all of its parameters.
func (d document) operations() (map[string][]operation, error) {
	byTag := map[string][]operation{}
	for _, item := range d.Paths {
		var shared []parameter
		for _, field := range item.Value {
			op := operation{Method: strings.ToUpper(field.Key), Path: item.Key}
			var err error
			if field.Key == "parameters" {
				err = json.Unmarshal(field.Value, &shared)
			} else {
				err = json.Unmarshal(field.Value, &op)
			}
			if err != nil {
				return nil, fmt.Errorf("%s of %s: %w", field.Key, item.Key, err)
			}
			for _, tag := range op.Tags {
				byTag[tag] = append(byTag[tag], d.resolved(op, shared))
			}
		}
	}
	return byTag, nil
}

// resolved adds the path's parameters to an operation. It leaves out the path's headers, which the page lists once.
func (d document) resolved(op operation, shared []parameter) operation {
	all := slices.Concat(shared, op.Parameters)
	op.Parameters = nil
	for i, p := range all {
		if p = d.Components.Parameters.Resolve(p.Ref, p); i >= len(shared) || p.In != "header" {
			op.Parameters = append(op.Parameters, p)
		}
	}
	slices.SortFunc(op.Responses, func(a, b member[response]) int { return cmp.Compare(a.Key, b.Key) })
	return op
}

// Open reports whether the operation needs no key.
func (op operation) Open() bool { return op.Security != nil && len(op.Security) == 0 }

// curl returns a command for each form of an operation's request.
func curl(op operation) ([]string, error) {
	command := "curl"
	for _, r := range op.Responses {
		if slices.ContainsFunc(r.Value.Content, func(m member[media]) bool { return m.Value.Events != nil }) {
			command = "curl -N"
		}
	}
	if op.Method != http.MethodGet && (op.Method != http.MethodPost || op.RequestBody.Content == nil) {
		command += " -X " + op.Method
	}
	command += ` "$API` + strings.NewReplacer("{", "$", "}", "").Replace(op.Path) + `"`
	if !op.Open() {
		command += " \\\n  " + `-H "Authorization: Bearer $KEY"`
	}
	if op.RequestBody.Content == nil {
		return []string{command}, nil
	}
	var commands []string
	for _, body := range op.RequestBody.Content {
		if body.Key == "multipart/form-data" {
			commands = append(commands, command+" \\\n  -F file=@README.md")
			continue
		}
		example, err := json.MarshalIndent(body.Value.Example, "  ", "  ")
		if err != nil {
			return nil, err
		}
		commands = append(commands, command+" \\\n  -d '"+strings.ReplaceAll(string(example), "'", `'\''`)+"'")
	}
	return commands, nil
}
