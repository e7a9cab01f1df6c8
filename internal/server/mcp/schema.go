package mcp

import (
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

// inputSchema removes null from each argument's types, because some models' tool formats have no unions. Leaving the
// argument out means the same.
func inputSchema[T any]() *jsonschema.Schema {
	return schemaOf[T](func(s *jsonschema.Schema) {
		if len(s.Types) == 2 && s.Types[0] == "null" {
			s.Type, s.Types = s.Types[1], nil
		}
		// These options are accepted and do nothing, so no model should be offered them.
		delete(s.Properties, "streamingEnabled")
		delete(s.Properties, "compressionStrategy")
	})
}

// outputSchema leaves objects open, because a client may have listed the tools
// on an older node than the one that answers.
func outputSchema[T any]() *jsonschema.Schema {
	return schemaOf[T](func(s *jsonschema.Schema) {
		if s.Properties != nil {
			s.AdditionalProperties = nil
		}
	})
}

// schemaOf panics on a type that JSON cannot represent, which no input can cause.
func schemaOf[T any](adjust func(*jsonschema.Schema)) *jsonschema.Schema {
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{
		TypeSchemas: map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): {Type: "object"}},
	})
	if err != nil {
		panic(err)
	}
	walk(schema, adjust)
	return schema
}

func walk(s *jsonschema.Schema, adjust func(*jsonschema.Schema)) {
	if s == nil {
		return
	}
	adjust(s)
	for _, property := range s.Properties {
		walk(property, adjust)
	}
	walk(s.Items, adjust)
	walk(s.AdditionalProperties, adjust)
}
