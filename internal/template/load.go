package template

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"delibera/internal/council"
)

const maxFileBytes = 256 << 10

// Load reads each .yaml and .yml file at the top of the folder as one
// template. Its error names the faults of every file as "file:line: cause".
func Load(folder fs.FS) (*Catalog, error) {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, fmt.Errorf("list the templates: %w", err)
	}
	catalog := &Catalog{templates: map[ID]Template{}}
	files := map[ID]string{}
	var errs []error
	for _, entry := range entries {
		if !isTemplate(entry) {
			continue
		}
		t, err := loadFile(folder, entry.Name(), files)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		catalog.templates[t.ID], files[t.ID] = t, entry.Name()
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return catalog, nil
}

// isTemplate passes over hidden files, which editors and mounted ConfigMaps
// leave beside the real ones.
func isTemplate(entry fs.DirEntry) bool {
	ext := strings.ToLower(path.Ext(entry.Name()))
	return (ext == ".yaml" || ext == ".yml") && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".")
}

// loadFile is given the file that each id so far came from.
func loadFile(folder fs.FS, name string, files map[ID]string) (Template, error) {
	text, err := readText(folder, name)
	if err != nil {
		return Template{}, fmt.Errorf("%s: %w", name, err)
	}
	doc, root, err := parse(text)
	if yamlErr, ok := errors.AsType[yaml.Error](err); ok && yamlErr.GetToken() != nil {
		return Template{}, fmt.Errorf("%s:%d: %s", name, yamlErr.GetToken().Position.Line, yamlErr.GetMessage())
	}
	if err != nil {
		return Template{}, fmt.Errorf("%s: %w", name, err)
	}
	t, flaws := doc.template()
	if other, taken := files[t.ID]; taken {
		flaws = append(flaws, council.Flaw{Field: "id", Message: fmt.Sprintf("%q is taken by %s", t.ID, other)})
	}
	errs := make([]error, len(flaws))
	for i, flaw := range flaws {
		errs[i] = fmt.Errorf("%s:%d: %s: %s", name, lineOf(root, flaw.Field), flaw.Field, flaw.Message)
	}
	return t, errors.Join(errs...)
}

func readText(folder fs.FS, name string) ([]byte, error) {
	file, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxFileBytes:
		return nil, fmt.Errorf("a template has at most %d KiB", maxFileBytes>>10)
	case !utf8.Valid(text):
		return nil, errors.New("the file is not UTF-8")
	}
	return bytes.ReplaceAll(bytes.TrimPrefix(text, []byte("\uFEFF")), []byte("\r\n"), []byte("\n")), nil
}

func parse(text []byte) (document, ast.Node, error) {
	file, err := parser.ParseBytes(text, 0)
	if err != nil {
		return document{}, nil, err
	}
	var roots []ast.Node
	for _, doc := range file.Docs {
		if doc.Body != nil && doc.Body.Type() != ast.DirectiveType {
			roots = append(roots, doc.Body)
		}
	}
	if len(roots) != 1 {
		return document{}, nil, fmt.Errorf("a file holds one template, not %d", len(roots))
	}
	// A template has no use for tags. The decoder would drop the word from a
	// text, and panics on one where it expects a list.
	if tags := ast.Filter(ast.TagType, roots[0]); len(tags) > 0 {
		return document{}, nil, &yaml.SyntaxError{Token: tags[0].GetToken(), Message: "put a value that starts with ! in quotes"}
	}
	var doc document
	err = yaml.NodeToValue(roots[0], &doc, yaml.Strict())
	return doc, roots[0], err
}

// lineOf finds a field such as "members[2].role" or, when the file leaves it
// out, the nearest thing that should contain it.
func lineOf(root ast.Node, field string) int {
	for ; field != ""; field = field[:max(strings.LastIndexAny(field, ".["), 0)] {
		fieldPath, err := yaml.PathString("$." + field)
		if err != nil {
			continue
		}
		if node, err := fieldPath.FilterNode(root); err == nil && node != nil {
			return node.GetToken().Position.Line
		}
	}
	return root.GetToken().Position.Line
}
