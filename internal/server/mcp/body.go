package mcp

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"delibera/internal/server/api"
	"delibera/internal/server/inflight"
)

// readMessage applies the API's limits to a body before the SDK parses it. It takes a tool's large
// arguments out of the message and returns them, because the SDK would keep several copies for as
// long as the call waits for its verdict.
func readMessage(w http.ResponseWriter, req *http.Request, share *inflight.Share) (arguments json.RawMessage, err error) {
	body, err := share.Read(w, req, api.MaxBodyBytes)
	if err != nil {
		return nil, err
	}
	message, _, err := api.Decode[json.RawMessage](body)
	if err != nil {
		return nil, err
	}
	// The SDK would run every call of a batch at once, however many.
	if message[0] == '[' {
		return nil, api.Invalid{"body": {"send one JSON-RPC message in a request, not a batch"}}
	}
	if found := gjson.GetBytes(message, "params.arguments"); len(found.Raw) > inflight.SmallBytes {
		from, to := found.Index, found.Index+len(found.Raw)
		arguments, message = message[from:to], slices.Concat(message[:from], []byte("{}"), message[to:])
	}
	req.Body = io.NopCloser(bytes.NewReader(message))
	return arguments, nil
}
