package wire

import (
	"cmp"
	"slices"

	"delibera/internal/llm"
)

// asked is a model at an effort, which changes what it accepts.
type asked struct {
	model  string
	effort llm.Effort
}

// refusals are what a model is known not to accept.
type refusals struct {
	params Param
	maxCap int // the highest output cap that it takes, or 0 if it has refused none
}

// A negotiation changes one request, a refusal at a time, until the server accepts it.
type negotiation struct {
	req      llm.Request
	optional []Param
	omit     Param
	// learned is what the refusals say of the model, and not only of this request.
	learned refusals
	lowered bool // the cap has been lowered

	lastDropped Param
	lastRefusal string
}

// negotiate starts from what the model has refused before.
func (s *Server) negotiate(req llm.Request, omit Param) *negotiation {
	s.mu.Lock()
	known := s.refused[asked{req.Model, req.Effort}]
	s.mu.Unlock()
	if known.maxCap > 0 {
		req.MaxOutputTokens = min(req.MaxOutputTokens, known.maxCap)
	}
	return &negotiation{req: req, optional: s.vendor.Optional, omit: omit | known.params | absent(req)}
}

func (s *Server) remember(req llm.Request, learned refusals) {
	if learned == (refusals{}) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	key := asked{req.Model, req.Effort}
	known := s.refused[key]
	s.refused[key] = refusals{params: known.params | learned.params, maxCap: cmp.Or(learned.maxCap, known.maxCap)}
}

// absent is what a request does not have, and so cannot be refused for.
func absent(req llm.Request) Param {
	var set Param
	if len(req.Schema.JSON) == 0 {
		set |= Schema
	}
	if len(req.Tools) == 0 {
		set |= Tools
	}
	if req.Effort == "" {
		set |= Effort | Thinking
	}
	signed := func(call llm.ToolCall) bool { return call.Signature != "" }
	if !slices.ContainsFunc(req.Messages, func(m llm.Message) bool { return len(m.Thought) > 0 || slices.ContainsFunc(m.Calls, signed) }) {
		set |= Thoughts
	}
	return set
}

// sent lists the optional parameters that the request still has.
func (n *negotiation) sent() []Param { return slices.DeleteFunc(slices.Clone(n.optional), n.omit.Has) }

// concede changes the request in answer to a refusal, and reports whether there was anything to change.
func (n *negotiation) concede(f *failure) bool {
	if f.message+f.labels == n.lastRefusal {
		n.learned.params &^= n.lastDropped // leaving it out made no difference
	}
	n.lastDropped, n.lastRefusal = 0, f.message+f.labels
	if f.fault() == llm.Overflow {
		return n.lowerCap(f)
	}
	if f.invalid() && f.says(lackingWords) {
		return n.excuseLackOfThinking(f)
	}
	p := f.blames(n.sent())
	if p == 0 {
		return n.lowerCap(f)
	}
	n.omit, n.lastDropped = n.omit|p, p
	if n.lasts(f, p) {
		n.learned.params |= p
	}
	return true
}

// excuseLackOfThinking answers a server that wants the thinking of a turn that has none, because another
// model wrote it or it was dropped to fit. The last resort tells the earlier calls as text.
func (n *negotiation) excuseLackOfThinking(f *failure) bool {
	standIn := UnreasonedTurns
	if f.says(signatureWords) {
		standIn = UnsignedCalls
	}
	for _, p := range []Param{standIn, Tools} {
		if slices.Contains(n.sent(), p) {
			n.omit |= p
			return true
		}
	}
	return false
}

// lasts reports whether the refusal of p would hold for the model's other requests too.
func (n *negotiation) lasts(f *failure, p Param) bool {
	switch p {
	case Schema:
		return n.req.Schema.Strict && !f.says(rangeWords)
	case Effort:
		return !f.says(toolWords) // some take an effort, but not beside tools
	case Thoughts:
		return f.refusesField() // else these thoughts were bound to a conversation that has since been shortened
	}
	return !f.says(rangeWords)
}
