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

func (p *prepared) outputTask(verdict string, found []finding) task {
	return task{
		schema: llm.Schema{Name: "output", JSON: p.spec.OutputSchema}, answers: []string{verdict}, findings: found, alone: true,
		write: func(answers []string, shown exhibits) string {
			return render("output", outputView{shown, p.spec.Council.Chair.Persona, answers[0], string(p.spec.OutputSchema)})
		},
	}
}

// shapeOutput has the chairman restate the verdict in the caller's schema. It
// is a step of its own, so that no schema can weaken the verdict's own fields.
func (r *runner) shapeOutput(ctx context.Context) error {
	if r.spec.OutputSchema == nil || r.transcript.ruling == nil {
		return nil
	}
	shape, err := schema.Compile(r.spec.OutputSchema)
	if err != nil {
		return fmt.Errorf("outputSchema: %w", err)
	}
	verdict := r.conclude(r.transcript).Verdict
	t := r.outputTask(verdict.Text()+"\n\n"+verdict.RawJSON, r.findings(r.transcript))
	rooms := r.planVerdict(TypeOutput, map[council.Role]task{council.Chairman: t})
	_, err = ask(ctx, r, query[json.RawMessage]{
		typ: TypeOutput, step: outputStep, role: council.Chairman, room: rooms[council.Chairman],
		prompt: r.promptFor(t),
		parse:  func(object json.RawMessage) (json.RawMessage, error) { return object, shape.Validate(object) },
	})
	return err
}
