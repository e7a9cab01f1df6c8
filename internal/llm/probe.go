package llm

import (
	"context"
	"errors"
)

// probeCheaply asks a model for one word, in place of the call's own attempt. It is for a pause that
// broken replies caused: a real prompt would be billed for each probe, and might itself be what breaks
// the server.
func (c *Client) probeCheaply(ctx context.Context, call Call, pass *Pass, model Model) error {
	const replyTokens = 16
	model.MaxOutputTokens, model.ThinkingTokens = replyTokens, 0
	probe := Call{
		Model: model, Prompt: Prompt{Messages: []Message{{Role: User, Text: "Reply with OK."}}}, Label: "probe",
		Accept: func(string) error { return nil }, Watcher: call.Watcher,
	}
	_, _, err := c.attempt(ctx, probe, pass, 1, model, nil)
	if fault, failed := errors.AsType[*Error](err); failed {
		pass.Failed(fault)
	} else if err != nil {
		return err
	}
	return errOutage
}
