package debate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"delibera/internal/council"
	"delibera/internal/llm"
	"delibera/internal/run"
)

const outputStep run.Step = "output"

// CheckOutputSchema reports whether a caller's JSON Schema can shape a verdict.
func CheckOutputSchema(source json.RawMessage) error {
	schema, err := compileSchema(source)
	if err == nil && schema.Types != nil && !strings.Contains(schema.Types.String(), "object") {
		return errors.New(`the schema must describe an object: put a list or a value inside one`)
	}
	return err
}

func compileSchema(source json.RawMessage) (*jsonschema.Schema, error) {
	const name = "request:///outputSchema"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if _, isObject := document.(map[string]any); err != nil || !isObject {
		return nil, errors.New("a JSON Schema is a JSON object")
	}
	compiler := jsonschema.NewCompiler()
	// The default loader reads the server's files.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(name)
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, fmt.Errorf("a $ref must stay inside the schema, and %.100q does not", outside.URL)
	}
	if err != nil {
		return nil, errors.New(oneLine(err))
	}
	return schema, nil
}

func oneLine(err error) string {
	const maxTokens = 150
	return llm.Head(strings.Join(strings.Fields(err.Error()), " "), maxTokens)
}

type outputView struct {
	exhibits
	Persona, Verdict, Schema string
}

func (b *brief) outputTask(verdict string, found pool) task {
	return task{
		schema: llm.Schema{Name: "output", JSON: b.spec.OutputSchema}, answers: []string{verdict}, findings: found.ranked(),
		write: func(answers []string, shown exhibits) string {
			return render("output", outputView{shown, b.spec.Council.Chair.Persona, answers[0], string(b.spec.OutputSchema)})
		},
	}
}

// shapeOutput has the chairman restate the verdict in the caller's schema. It
// is a step of its own, so that no schema can weaken the verdict's own fields.
func (s *sitting) shapeOutput(ctx context.Context) error {
	if s.spec.OutputSchema == nil || s.record.ruling == nil {
		return nil
	}
	schema, err := compileSchema(s.spec.OutputSchema)
	if err != nil {
		return fmt.Errorf("outputSchema: %w", err)
	}
	verdict := s.conclude(s.record).Verdict
	_, err = consult(ctx, s, query[json.RawMessage]{
		typ: TypeOutput, step: outputStep, role: council.Chairman,
		prompt: s.composer(s.outputTask(verdict.Text()+"\n\n"+verdict.RawJSON, s.record.pool)),
		parse: func(object json.RawMessage) (json.RawMessage, error) {
			instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(object))
			if err == nil {
				err = schema.Validate(instance)
			}
			if err != nil {
				return nil, errors.New(oneLine(err))
			}
			return object, nil
		},
	})
	return err
}
