package llm

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
)

// BearsOnLimit reports whether a failure of this kind belongs in [Call.RunPast].
func (f Fault) BearsOnLimit() bool { return f == CutOff || f == LimitRefused || f == Overflow }

// limit is the output limit that these failures call for. It starts with the room to think, and is
// doubled once after a reply that was cut off. A server that refuses it gets the next lower one: first
// the doubling goes, and then the room to think.
func (h history) limit(model Model) int {
	plain, full := model.MaxOutputTokens, model.MaxOutputTokens+model.ThinkingTokens
	limit, ceiling := full, 2*full
	for _, f := range h {
		switch {
		case f.Model != model.String():
		case f.Fault == CutOff:
			limit = max(limit, 2*cmp.Or(f.Limit, plain))
		case f.Fault == LimitRefused && f.Limit > max(full, 2*plain):
			ceiling = min(ceiling, full)
		case f.Fault == LimitRefused:
			limit, ceiling = plain, 2*plain
		case f.Fault == Overflow && ceiling < full:
			// Even the plain limit was refused, so the prompt was at fault and not the room to think.
			limit, ceiling = full, 2*full
		}
		limit = min(limit, ceiling)
	}
	return limit
}

// limitFor is the output limit for the call's next attempt at a model, beside a prompt of that
// many tokens.
func (h history) limitFor(call Call, model Model, prompt int) int {
	return max(1, min(slices.Concat(history(call.RunPast), h).limit(model), model.ContextTokens-prompt))
}

// worthTrying is the lowest output limit that is worth paying for after the replies that were cut
// off: a quarter more than they had. It is 0 if there were none.
func (h history) worthTrying(model Model) int {
	least := 0
	for _, f := range h {
		if f.Model == model.String() && f.Fault == CutOff {
			had := cmp.Or(f.Limit, model.MaxOutputTokens)
			least = max(least, had+had/4)
		}
	}
	return least
}

// outOfRoom reports whether the model was cut off, and cannot be given more room. Another attempt
// would only pay for the same reply again.
func (h history) outOfRoom(call Call, model Model) bool {
	// A reply that was invalid fitted its limit, so its repair needs no higher one.
	if h.count(model, CutOff) == 0 || h.repairing(model) {
		return false
	}
	return h.limitFor(call, model, h.prompt(call, model).Tokens()) < h.worthTrying(model)
}

// repairing reports whether the model's last whole reply was invalid.
func (h history) repairing(model Model) bool {
	for _, f := range slices.Backward(h) {
		if f.Model == model.String() && (f.Fault == Invalid || f.Fault == CutOff) {
			return f.Fault == Invalid
		}
	}
	return false
}

// lastChance reports whether the model would be given up if its reply to req were cut off.
func (h history) lastChance(call Call, model Model, req Request) bool {
	cut := Failure{Model: model.String(), Fault: CutOff, Limit: req.MaxOutputTokens}
	return append(slices.Clip(h), cut).givenUp(call, model)
}

var namesTheLimit = regexp.MustCompile(`max_\w*tokens`)

// blame returns the fault as [LimitRefused] if req may have failed only for asking more than the plain
// limit. Servers count the limit against their window, their model's longest reply, or the credit left.
func (h history) blame(fault *Error, model Model, req Request) *Error {
	plain := model.MaxOutputTokens
	if h.count(model, CutOff) > 0 {
		plain *= 2
	}
	refused := fault.Fault == Overflow || fault.Status == http.StatusRequestEntityTooLarge ||
		(fault.Fault == Rejected || fault.Fault == Denied) && namesTheLimit.MatchString(fault.Message)
	if refused && req.MaxOutputTokens > plain {
		fault.Fault = LimitRefused
	}
	return fault
}

// reserve asks the call's budget for an attempt at one of the models, the best first.
func (c *Call) reserve(past history, models []Model) error {
	if c.Reserve == nil {
		return nil
	}
	prompt, most := 0, 0
	for _, model := range models {
		tokens := past.prompt(*c, model).Tokens()
		prompt, most = max(prompt, tokens), max(most, past.limitFor(*c, model, tokens))
	}
	best := models[0]
	least := min(past.limitFor(*c, best, prompt), max(best.MaxOutputTokens, past.worthTrying(best)))
	granted, err := c.Reserve(c.Halt, prompt+least, prompt+most)
	c.affordable = granted - prompt
	return err
}
