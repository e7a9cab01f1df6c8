package yamlfile

import (
	"errors"
	"reflect"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
)

const (
	aList    = "a list"
	aMapping = "keys with values"
)

// explain describes an error without the names of Go's types.
func explain(err yaml.Error) string {
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		return "expected " + expected(wrong.DstType)
	}
	if wrong, ok := errors.AsType[*yaml.UnexpectedNodeTypeError](err); ok {
		if wrong.Expected == ast.SequenceType {
			return "expected " + aList
		}
		return "expected " + aMapping
	}
	return err.GetMessage()
}

func expected(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return expected(t.Elem())
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return aList
	case reflect.Map, reflect.Struct:
		return aMapping
	default:
		return "a number"
	}
}
