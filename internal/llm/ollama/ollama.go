// Package ollama is the provider for Ollama's native API, local or cloud. It
// imports llm, llm/wire and Ollama's api package.
//
// It uses that package's types but not its Client, which obeys OLLAMA_AUTH and
// signs requests for ollama.com with a private key from the home directory.
package ollama

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/ollama/ollama/api"

	"delibera/internal/llm"
	"delibera/internal/llm/wire"
)

const maxLine = 8 << 20

// A Provider is one Ollama server.
type Provider struct {
	server *wire.Server
	api    string
}

// New returns a provider, by default for the Ollama on this machine.
func New(endpoint llm.Endpoint) (*Provider, error) {
	server, err := wire.New(endpoint, wire.Vendor{
		DefaultURL:     "http://127.0.0.1:11434",
		Optional:       []wire.Param{wire.Tools, wire.Thinking, wire.Schema},
		IfUnreachable:  "start it with `ollama serve`",
		IfUnknownModel: func(model string) string { return "run `ollama pull " + model + "`" },
	})
	if err != nil {
		return nil, err
	}
	// Ollama's own documents give its address with either ending.
	root := strings.TrimSuffix(strings.TrimSuffix(server.URL.Path, "/v1"), "/api")
	base := server.URL
	base.Path = root + "/api/"
	return &Provider{server: server, api: base.String()}, nil
}

// Check implements [llm.Provider].
func (p *Provider) Check(ctx context.Context, model string) error {
	resp, err := wire.Post(ctx, p.server, p.api+"show", func() api.ShowRequest { return api.ShowRequest{Model: model} })
	if err == nil {
		err = resp.Body.Close()
	}
	return p.server.Explain(ctx, model, err)
}

// Stream implements [llm.Provider].
func (p *Provider) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Chunk, error] {
	if p.inCloud(req.Model) {
		req = wire.WithoutSchema(req) // the cloud has no structured output
	}
	return p.server.Stream(ctx, req, p.exchange, 0)
}

func (p *Provider) inCloud(model string) bool {
	return p.server.URL.Hostname() == "ollama.com" || strings.HasSuffix(model, ":cloud") || strings.HasSuffix(model, "-cloud")
}

func (p *Provider) exchange(ctx context.Context, req llm.Request, omit wire.Param) iter.Seq2[llm.Chunk, error] {
	return func(yield func(llm.Chunk, error) bool) {
		resp, err := wire.Post(ctx, p.server, p.api+"chat", func() request { return chatRequest(req, omit) })
		if err != nil {
			yield(llm.Chunk{}, err)
			return
		}
		defer resp.Body.Close()
		lines := bufio.NewScanner(resp.Body)
		lines.Buffer(nil, maxLine)
		reply := reader{keepThought: len(req.Tools) > 0}
		for lines.Scan() {
			chunk, err := reply.read(lines.Bytes())
			if err == nil && !p.inCloud(req.Model) {
				err = checkWindow(req, chunk.Usage)
			}
			if !yield(chunk, err) || err != nil || chunk.Stop != "" {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(llm.Chunk{}, err)
		}
	}
}

type request struct {
	api.ChatRequest
	Messages []message `json:"messages"`
	Tools    []tool    `json:"tools,omitempty"`
}

func chatRequest(req llm.Request, omit wire.Param) request {
	options := map[string]any{"temperature": req.Temperature, "seed": req.Seed}
	if req.ContextTokens > 0 {
		options["num_ctx"] = req.ContextTokens
	}
	if req.MaxOutputTokens > 0 {
		options["num_predict"] = req.MaxOutputTokens
	}
	return request{Messages: messages(req.Prompt), Tools: tools(req.Prompt), ChatRequest: api.ChatRequest{
		Model:   req.Model,
		Format:  req.Schema.JSON,
		Options: options,
		Think:   think(req.Effort, omit),
		// By default Ollama drops whatever does not fit, and answers 200.
		Truncate: new(false),
		Shift:    new(false),
	}}
}

// think maps an effort to the nearest of Ollama's levels.
func think(effort llm.Effort, omit wire.Param) *api.ThinkValue {
	switch {
	case omit.Has(wire.Thinking):
		return nil
	case effort == llm.EffortNone:
		return &api.ThinkValue{Value: false}
	case effort == llm.EffortMinimal:
		effort = llm.EffortLow
	case effort == llm.EffortXHigh:
		effort = llm.EffortHigh
	}
	return &api.ThinkValue{Value: string(effort)}
}

// A reader parses one reply. Ollama sends each tool call whole, and the reader numbers them.
type reader struct {
	calls       int
	keepThought bool
	thinking    strings.Builder
}

func (r *reader) read(line []byte) (llm.Chunk, error) {
	if len(bytes.TrimSpace(line)) == 0 {
		return llm.Chunk{}, nil
	}
	if err := wire.Failure(string(line)); err != nil {
		return llm.Chunk{}, err
	}
	var resp struct {
		api.ChatResponse
		Message message `json:"message"`
	}
	if err := json.Unmarshal(line, &resp); err != nil {
		return llm.Chunk{}, err
	}
	var calls []llm.CallPiece
	for _, call := range resp.Message.ToolCalls {
		calls = append(calls, llm.CallPiece{Index: r.calls, ID: call.ID, Name: call.Function.Name, Arguments: string(call.Function.Arguments)})
		r.calls++
	}
	stop, err := wire.Stop(resp.DoneReason)
	chunk := llm.Chunk{
		Text:     resp.Message.Content,
		Thinking: resp.Message.Thinking,
		Usage:    llm.Usage{InputTokens: resp.PromptEvalCount, OutputTokens: resp.EvalCount},
		Calls:    calls,
		Stop:     stop,
	}
	if resp.PromptEvalCachedCount != nil {
		chunk.Usage.CachedInputTokens = *resp.PromptEvalCachedCount
	}
	if r.keepThought {
		r.thinking.WriteString(chunk.Thinking)
	}
	if stop != "" && r.thinking.Len() > 0 {
		chunk.Thought, err = json.Marshal(thought{Thinking: r.thinking.String()})
	}
	return chunk, err
}

// checkWindow catches a server too old to know the truncate field, which cuts
// a long prompt to exactly the window.
func checkWindow(req llm.Request, usage llm.Usage) error {
	if req.ContextTokens == 0 || usage.InputTokens != req.ContextTokens {
		return nil
	}
	return &llm.Error{
		Fault:   llm.Overflow,
		Message: fmt.Sprintf("Ollama read only the %d tokens of the prompt that fit its window", usage.InputTokens),
	}
}
