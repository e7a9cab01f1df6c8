// Package yamlfile reads the YAML files that users write, with errors that name
// the file and the line.
package yamlfile

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"delibera/internal/text/textfile"
)

// A File has been read, and knows where its fields are.
type File struct {
	name string
	root ast.Node
}

// Read decodes a file of one document. A key that T does not have is an error.
func Read[T any](folder fs.FS, name string) (T, File, error) {
	var v T
	root, err := parse(folder, name)
	if err == nil {
		err = yaml.NodeToValue(asWritten(root, reflect.TypeFor[T]()), &v, yaml.Strict())
	}
	if yamlErr, ok := errors.AsType[yaml.Error](err); ok && yamlErr.GetToken() != nil {
		return v, File{}, fmt.Errorf("%s:%d: %s", name, yamlErr.GetToken().Position.Line, explain(yamlErr))
	}
	if err != nil {
		return v, File{}, fmt.Errorf("%s: %w", name, err)
	}
	return v, File{name, root}, nil
}

func parse(folder fs.FS, name string) (ast.Node, error) {
	text, err := textfile.Read(folder, name)
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseBytes(text, 0)
	if err != nil {
		return nil, err
	}
	var roots []ast.Node
	for _, doc := range file.Docs {
		if doc.Body != nil && doc.Body.Type() != ast.DirectiveType {
			roots = append(roots, doc.Body)
		}
	}
	if len(roots) != 1 {
		return nil, fmt.Errorf("a file holds one YAML document, not %d", len(roots))
	}
	// These files have no use for tags. The decoder would drop the word from a
	// text, and panics on one where it expects a list.
	if tags := ast.Filter(ast.TagType, roots[0]); len(tags) > 0 {
		return nil, &yaml.SyntaxError{Token: tags[0].GetToken(), Message: "put a value that starts with ! in quotes"}
	}
	return roots[0], nil
}

// Flaw is an error in a field such as "members[2].role". If the file leaves the
// field out, the line is that of the nearest thing that should contain it.
func (f File) Flaw(field, message string) error {
	node := f.root
	for at := field; at != ""; at = at[:max(strings.LastIndexAny(at, ".["), 0)] {
		path, err := yaml.PathString("$." + at)
		if err != nil {
			continue
		}
		if found, err := path.FilterNode(f.root); err == nil && found != nil {
			node = found
			break
		}
	}
	return fmt.Errorf("%s:%d: %s: %s", f.name, node.GetToken().Position.Line, field, message)
}
