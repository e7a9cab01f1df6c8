package openapi

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
)

// A document is the part of OpenAPI that the page shows. Fields are exported
// for encoding/json and the template.
type document struct {
	Info       struct{ Title, Version, Description string }
	Servers    []struct{ URL string }
	Tags       []struct{ Name, Description string }
	Paths      ordered[ordered[json.RawMessage]]
	Components struct {
		SecuritySchemes ordered[struct{ Description string }]
		Parameters      ordered[parameter]
		Headers         ordered[parameter]
		Responses       ordered[response]
		Schemas         ordered[schema]
	}
}

type operation struct {
	OperationID, Summary, Description string
	Tags                              []string
	// Security is empty, and not nil, for a route that needs no key.
	Security    []json.RawMessage
	Parameters  []parameter
	RequestBody struct{ Content ordered[media] }
	Responses   ordered[response]

	Method, Path string `json:"-"`
}

type parameter struct {
	Ref                   ref `json:"$ref"`
	Name, In, Description string
	Required              bool
	Schema                schema
}

type response struct {
	Ref         ref `json:"$ref"`
	Description string
	Headers     ordered[parameter]
	Content     ordered[media]
}

type media struct {
	Schema  schema
	Example json.RawMessage
	Events  ordered[schema] `json:"x-events"`
}

type schema struct {
	Ref                                   ref `json:"$ref"`
	Type, Format, Description             string
	Enum, Required                        []string
	Properties                            ordered[schema]
	Items, AdditionalProperties           *schema
	OneOf                                 []schema
	Default                               json.RawMessage
	Minimum, Maximum, MaxLength, MaxItems json.Number
	ExclusiveMinimum                      bool
}

func (s schema) Requires(property string) bool { return slices.Contains(s.Required, property) }

// A ref points to a component.
type ref string

func (r ref) Name() string { return path.Base(string(r)) }

// ordered is a JSON object in the order in which it was written.
type ordered[T any] []member[T]

type member[T any] struct {
	Key   string
	Value T
}

func (o *ordered[T]) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if _, err := decoder.Token(); err != nil {
		return err
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		var m member[T]
		m.Key, _ = key.(string)
		if err := decoder.Decode(&m.Value); err != nil {
			return err
		}
		*o = append(*o, m)
	}
	return nil
}

// Resolve returns the component that a ref names, or inline if the ref is empty.
func (o ordered[T]) Resolve(r ref, inline T) T {
	if i := slices.IndexFunc(o, func(m member[T]) bool { return m.Key == r.Name() }); i >= 0 {
		return o[i].Value
	}
	return inline
}
