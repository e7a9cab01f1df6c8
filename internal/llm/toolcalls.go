package llm

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"delibera/internal/text/jsonscan"
)

const (
	faultCut     = "the call was cut off before its arguments ended, so it was not run: send it again, shorter or split into several calls"
	faultGarbled = "the call's arguments are not a JSON object, so it was not run: send it again, with each quote and backslash in a string escaped"
	faultUnnamed = "the call names no tool, so it was not run"
)

// A draft is a call as the model wrote it.
type draft struct {
	id, name, signature string
	arguments           []byte
	inText              bool
	// ending says how the text that contained the arguments ended.
	ending jsonscan.Ending
}

// drafts are the calls that a server streams.
type drafts struct {
	calls []draft
	at    map[int]int // the place in calls of each index
	bytes int
}

func (d *drafts) add(piece CallPiece) {
	const perCall = 32
	if d.at == nil {
		d.at = map[int]int{}
	}
	i, begun := d.at[piece.Index]
	if !begun || d.calls[i].endedBy(piece) {
		i = len(d.calls)
		d.calls, d.at[piece.Index] = append(d.calls, draft{}), i
		d.bytes += perCall + len(piece.Name)
	}
	call := &d.calls[i]
	call.id, call.name, call.signature = cmp.Or(call.id, piece.ID), cmp.Or(call.name, piece.Name), cmp.Or(call.signature, piece.Signature)
	call.arguments = append(call.arguments, piece.Arguments...)
	d.bytes += len(piece.Arguments)
}

// endedBy reports whether a piece starts a new call. The index cannot tell, since some servers give
// every call the same index, or none.
func (d draft) endedBy(piece CallPiece) bool {
	switch {
	case piece.Name == "" || d.name == "":
		return false
	case piece.Name != d.name, piece.ID != "" && piece.ID != d.id:
		return true
	}
	return strings.HasPrefix(piece.Arguments, "{") && json.Valid(d.arguments)
}

// toolCalls splits a reply into its prose and its calls. The text is searched for calls only if the
// server found none.
func toolCalls(req Request, text string, native []draft, cutOff bool) (string, []ToolCall) {
	sought := req.Tools
	if len(native) > 0 {
		sought = nil
	}
	prose, found := callsInText(text, sought)
	found = slices.Concat(native, found)

	var calls []ToolCall
	for i, d := range found {
		call := ToolCall{ID: d.id, Name: plainName(d.name), Signature: d.signature}
		tool, _ := named(req.Tools, call.Name)
		call.Arguments, call.Fault = d.repair(tool, cutOff && i == len(found)-1)
		if d.name == "" {
			call.Fault = faultUnnamed
		}
		if call.Fault != "" {
			call.Arguments = json.RawMessage("{}")
		}
		repaired := call.Fault == "" && !d.blank() && (!json.Valid(d.arguments) || !gjson.ParseBytes(d.arguments).IsObject())
		call.Salvaged = d.inText || repaired
		calls = append(calls, call)
	}
	assignIDs(calls, req)
	return prose, calls
}

func named(tools []Tool, name string) (Tool, bool) {
	if i := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return tools[i], true
	}
	return Tool{}, false
}

func (d draft) blank() bool {
	text := strings.TrimSpace(string(d.arguments))
	return text == "" || text == "null"
}

// repair returns the arguments as a JSON object, or else why it cannot. If cutOff is set, the reply
// reached its output limit in this call or after it.
func (d draft) repair(tool Tool, cutOff bool) (arguments json.RawMessage, fault string) {
	switch {
	case d.ending == jsonscan.Garbled:
		return nil, faultGarbled
	case d.ending == jsonscan.Cut, d.blank() && (d.ending == jsonscan.Unclosed || cutOff && !d.inText):
		return nil, faultCut
	case d.blank():
		return json.RawMessage("{}"), ""
	}
	l := jsonscan.ReadLoose(string(d.arguments))
	if inner := gjson.ParseBytes(l.JSON); inner.Type == gjson.String && !l.More() {
		l = jsonscan.ReadLoose(inner.Str)
	}
	arguments = slices.Concat(l.JSON, []byte(l.Closers))
	switch {
	case l.Ending == jsonscan.Cut:
		return nil, faultCut
	case l.Ending == jsonscan.Garbled, l.More(), arguments[0] != '{':
		return nil, faultGarbled
	case l.Ending == jsonscan.Whole && cutOff && !d.inText:
		return nil, faultCut // some servers close a cut string themselves
	case l.Ending == jsonscan.Unclosed && cutOff && len(l.Closers) > 1:
		return nil, faultCut // a nested list or object was cut short
	case l.Ending == jsonscan.Unclosed && !hasRequired(arguments, tool):
		return nil, faultCut
	}
	return arguments, ""
}

func hasRequired(arguments json.RawMessage, tool Tool) bool {
	given := gjson.ParseBytes(arguments).Map()
	return !slices.ContainsFunc(gjson.GetBytes(tool.Schema, "required").Array(), func(name gjson.Result) bool { return !given[name.Str].Exists() })
}

// Vendors refuse a conversation whose names and ids have other characters.
var notPlain = regexp.MustCompile(`[^A-Za-z0-9_-]`)

func plainName(name string) string {
	const maxName = 64
	name = notPlain.ReplaceAllString(strings.TrimSpace(name), "_")
	return cmp.Or(name[:min(len(name), maxName)], "unnamed")
}

// assignIDs gives each call an id that is unique in the conversation and that every vendor accepts,
// because the conversation may later be sent to a fallback.
func assignIDs(calls []ToolCall, req Request) {
	const maxID, madeUpID = 40, 9 // OpenAI's limit, and the one length that Mistral takes
	taken := map[string]bool{"": true}
	var last string
	for _, m := range req.Messages {
		for _, call := range m.Calls {
			taken[call.ID], last = true, call.ID
		}
	}
	for i := range calls {
		id := calls[i].ID
		for taken[id] || len(id) > maxID || notPlain.MatchString(id) {
			sum := sha256.Sum256(fmt.Appendln(nil, req.Seed, last, id))
			id = hex.EncodeToString(sum[:])[:madeUpID]
		}
		calls[i].ID, taken[id], last = id, true, id
	}
}
