package debate

import (
	"context"
	"encoding/json"
	"fmt"

	"delibera/internal/engine/council"
	"delibera/internal/engine/schema"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
)

const outputStep run.Step = "output"

type outputView struct {
	exhibits
	Persona, Verdict, Schema string
}

func (b *brief) outputTask(verdict string, found []finding) task {
	return task{
		schema: llm.Schema{Name: "output", JSON: b.spec.OutputSchema}, answers: []string{verdict}, findings: found,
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
	shape, err := schema.Compile(s.spec.OutputSchema)
	if err != nil {
		return fmt.Errorf("outputSchema: %w", err)
	}
	verdict := s.conclude(s.record).Verdict
	_, err = consult(ctx, s, query[json.RawMessage]{
		typ: TypeOutput, step: outputStep, role: council.Chairman,
		prompt: s.composer(s.outputTask(verdict.Text()+"\n\n"+verdict.RawJSON, s.findings(s.record))),
		parse:  func(object json.RawMessage) (json.RawMessage, error) { return object, shape.Validate(object) },
	})
	return err
}
