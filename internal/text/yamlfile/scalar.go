package yamlfile

import (
	"reflect"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

// asWritten keeps the decoder from respelling what looks like a number. Left
// alone, it turns the name 3.10 into "3.1", and reads 032 as octal.
func asWritten(node ast.Node, t reflect.Type) ast.Node {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch n := node.(type) {
	case *ast.AnchorNode:
		n.Value = asWritten(n.Value, t)
	case *ast.MappingNode:
		for _, pair := range n.Values {
			asWritten(pair, t)
		}
	case *ast.MappingValueNode:
		if n.Key.IsMergeKey() {
			n.Value = asWritten(n.Value, t)
		} else if member, known := memberType(t, n.Key.GetToken().Value); known {
			n.Value = asWritten(n.Value, member)
		}
	case *ast.SequenceNode:
		if t.Kind() == reflect.Slice {
			for i, item := range n.Values {
				n.Values[i] = asWritten(item, t.Elem())
			}
		}
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode:
		// The decoder reads a string in a number's place as decimal.
		if t.Kind() == reflect.String || leadingZero(n.GetToken().Value) {
			return ast.String(n.GetToken())
		}
	}
	return node
}

func leadingZero(number string) bool {
	digits := strings.TrimLeft(number, "+-")
	return len(digits) > 1 && digits[0] == '0' && strings.Trim(digits, "0123456789_") == ""
}

func memberType(t reflect.Type, key string) (reflect.Type, bool) {
	switch t.Kind() {
	case reflect.Map:
		return t.Elem(), true
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name == key {
				return field.Type, true
			}
		}
	}
	return nil, false
}
