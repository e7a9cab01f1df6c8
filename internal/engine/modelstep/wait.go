package modelstep

import (
	"errors"

	"delibera/internal/llm"
	"delibera/internal/queue/run"
)

// AsWait turns [llm.Paused] into the [run.Wait] that frees the run's slot. Other errors stay as they are.
func AsWait(err error) error {
	if paused, ok := errors.AsType[*llm.Paused](err); ok {
		return &run.Wait{For: run.AnyOf(paused.Names...), Cause: paused.Cause, Until: paused.Until}
	}
	return err
}
