// Package schema checks JSON against a JSON Schema that a user wrote. It refuses
// a schema that reaches outside itself, or that could take for ever to check. It
// imports nothing of this module.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"delibera/internal/llm"
)

const schemaURL = "request:///schema"

// A Schema is ready to check values.
type Schema struct{ compiled *jsonschema.Schema }

// CheckObject reports whether a schema is sound, and describes an object.
func CheckObject(source json.RawMessage) error {
	s, err := Compile(source)
	if err == nil && s.compiled.Types != nil && !strings.Contains(s.compiled.Types.String(), "object") {
		return errors.New(`the schema must describe an object: put a list or a value inside one`)
	}
	return err
}

// Validate says in one short line, which a model can act on, how a value breaks the schema.
func (s *Schema) Validate(value json.RawMessage) error {
	instance, err := decodeJSON(value)
	if err == nil {
		err = s.compiled.Validate(instance)
	}
	if err != nil {
		return errors.New(oneLine(err))
	}
	return nil
}

// Compile reads a schema.
func Compile(source json.RawMessage) (*Schema, error) {
	document, err := decodeJSON(source)
	if errors.Is(err, errExponent) {
		return nil, err
	}
	if _, isObject := document.(map[string]any); !isObject {
		return nil, errors.New("a JSON Schema is a JSON object")
	}
	compiler := jsonschema.NewCompiler()
	// The default loader reads the server's files.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(schemaURL)
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, outsideRef(outside.URL)
	}
	if err != nil {
		return nil, errors.New(oneLine(err))
	}
	return &Schema{schema}, new(expansion).add(schema, nil)
}

func outsideRef(url string) error {
	return fmt.Errorf("a $ref must stay inside the schema, and %.100q does not", url)
}

// An expansion counts a schema's parts with every $ref written out. Validation
// cannot be interrupted, and may visit each of them for one value: a few lines
// of references that double would occupy a worker for ever.
type expansion int

func (e *expansion) add(s *jsonschema.Schema, within []*jsonschema.Schema) error {
	const maxSubschemas = 5000
	*e++
	switch {
	case !strings.HasPrefix(s.Location, schemaURL):
		return outsideRef(s.Location) // the library has the drafts' own schemas built in
	case slices.Contains(within, s), s.DynamicRef != nil, s.RecursiveRef != nil:
		return errors.New("a schema may not refer to itself, or use $dynamicRef or $recursiveRef: write out the levels that you need")
	case *e > maxSubschemas:
		return fmt.Errorf("the schema is too large: with each $ref written out it has more than %d parts", maxSubschemas)
	}
	for _, sub := range subschemas(s) {
		if err := e.add(sub, append(within, s)); err != nil {
			return err
		}
	}
	return nil
}

func subschemas(s *jsonschema.Schema) []*jsonschema.Schema {
	all := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, s.PrefixItems, []*jsonschema.Schema{
		s.Ref, s.Not, s.If, s.Then, s.Else, s.PropertyNames, s.UnevaluatedProperties,
		s.Contains, s.Items2020, s.UnevaluatedItems, s.ContentSchema,
	})
	all = slices.AppendSeq(all, maps.Values(s.Properties))
	all = slices.AppendSeq(all, maps.Values(s.PatternProperties))
	all = slices.AppendSeq(all, maps.Values(s.DependentSchemas))
	for _, keyword := range append(slices.Collect(maps.Values(s.Dependencies)), s.AdditionalProperties, s.Items, s.AdditionalItems) {
		switch sub := keyword.(type) {
		case *jsonschema.Schema:
			all = append(all, sub)
		case []*jsonschema.Schema:
			all = append(all, sub...)
		}
	}
	return slices.DeleteFunc(all, func(sub *jsonschema.Schema) bool { return sub == nil })
}

var (
	errExponent  = errors.New("a number's exponent has at most three digits")
	longExponent = regexp.MustCompile(`[eE][-+]?\d{4}`)
)

// decodeJSON reads a value for the validator, which works out every digit of a
// number such as 1e999999.
func decodeJSON(data json.RawMessage) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if number, ok := token.(json.Number); ok && longExponent.MatchString(string(number)) {
			return nil, errExponent
		}
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(data))
}

func oneLine(err error) string {
	const maxTokens = 150
	return llm.Head(strings.Join(strings.Fields(err.Error()), " "), maxTokens)
}
