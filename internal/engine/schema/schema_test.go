package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"delibera/internal/engine/schema"
)

// doubling is a schema in which each definition uses the next twice, in a form.
func doubling(form string, levels int) string {
	var defs strings.Builder
	for i := range levels {
		fmt.Fprintf(&defs, `"d%d":%s,`, i, strings.ReplaceAll(form, "NEXT", fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, i+1)))
	}
	return fmt.Sprintf(`{"$ref":"#/$defs/d0","$defs":{%s"d%d":{}}}`, &defs, levels)
}

func TestASchemaThatCouldTakeForEverToCheckIsRefused(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ schema, want string }{
		{doubling(`{"allOf":[NEXT,NEXT]}`, 80), "too large"},
		{doubling(`{"if":NEXT,"then":NEXT}`, 80), "too large"},
		{doubling(`{"additionalProperties":NEXT,"dependentSchemas":{"a":NEXT}}`, 80), "too large"},
		{`{"$ref":"#"}`, "itself"},
		{`{"properties":{"a":{"oneOf":[{"$ref":"#"},{"$ref":"#"}]}}}`, "itself"},
		{`{"$dynamicAnchor":"a","items":{"$dynamicRef":"#a"}}`, "itself"},
		{`{"$ref":"https://json-schema.org/draft/2020-12/schema"}`, "inside the schema"},
		{`{"properties":{"a":{"multipleOf":1e-999999}}}`, "exponent"},
	} {
		require.ErrorContains(t, schema.CheckObject([]byte(tc.schema)), tc.want, "%.80s", tc.schema)
	}
	require.NoError(t, schema.CheckObject([]byte(doubling(`{"allOf":[NEXT,NEXT]}`, 5))))
	require.NoError(t, schema.CheckObject([]byte(`{"$id":"https://example.com/a","items":{"$ref":"#/$defs/a"},"$defs":{"a":{"const":"1e9999"}}}`)))
}
