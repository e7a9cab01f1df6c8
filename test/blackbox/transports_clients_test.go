package blackbox_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"delibera/internal/engine/council"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	pb "delibera/proto/delibera/v1"
	"delibera/test/rig/apptest"
)

func (o order) request() api.CreateDebate {
	req := api.CreateDebate{TemplateID: o.template, Priority: o.priority, DebateInput: api.DebateInput{Question: o.question}}
	if o.rounds != 0 {
		req.Options.MaxRounds = &o.rounds
	}
	return req
}

// A debatePage is a list of debates, of which only the ids are read.
type debatePage []api.Debate

func (p debatePage) ids() (ids []run.ID) {
	for _, d := range p {
		ids = append(ids, d.DebateID)
	}
	return ids
}

type restTransport struct {
	t      *testing.T
	client *apptest.Client
}

func overREST(t *testing.T, node *apptest.Node, key string) transport {
	if key == "" {
		return restTransport{t, node.Client}
	}
	return restTransport{t, bearer(node, key)}
}

func restError(reply apptest.Reply, want int) error {
	if reply.Status == want {
		return nil
	}
	return &api.Problem{Status: reply.Status, Detail: reply.Problem(reply.Status).Detail}
}

func restGist(reply apptest.Reply, want int) (gist, error) {
	if err := restError(reply, want); err != nil {
		return gist{}, err
	}
	return gistOf(apptest.As[api.Debate](reply, want)), nil
}

func (r restTransport) create(o order) (gist, error) {
	return restGist(r.client.With("Idempotency-Key", o.idempotencyKey).Post("/debates/async", apptest.JSON(r.t, o.request())), http.StatusAccepted)
}

func (r restTransport) get(id run.ID) (gist, error) {
	return restGist(r.client.Get(apptest.Path(id)), http.StatusOK)
}

func (r restTransport) list(page, size int) ([]run.ID, int, error) {
	reply := r.client.Get(fmt.Sprintf("/debates?page=%d&pageSize=%d", page, size))
	if err := restError(reply, http.StatusOK); err != nil {
		return nil, 0, err
	}
	total, err := strconv.Atoi(reply.Header.Get("X-Total-Count"))
	return apptest.As[debatePage](reply, http.StatusOK).ids(), total, err
}

func (r restTransport) cancel(id run.ID) error {
	return restError(r.client.Delete(apptest.Path(id)), http.StatusNoContent)
}

type grpcTransport struct{ stub stub }

func overGRPC(t *testing.T, node *apptest.Node, key string) transport {
	if key == "" {
		return grpcTransport{newStub(t, node)}
	}
	return grpcTransport{newStub(t, node, "authorization", "Bearer "+key)}
}

func grpcError(err error) error {
	if err == nil {
		return nil
	}
	return &api.Problem{Detail: status.Convert(err).Message(), Status: map[codes.Code]int{
		codes.InvalidArgument: http.StatusBadRequest, codes.Unauthenticated: http.StatusUnauthorized, codes.NotFound: http.StatusNotFound,
		codes.FailedPrecondition: http.StatusConflict, codes.ResourceExhausted: http.StatusTooManyRequests,
	}[status.Code(err)]}
}

func grpcGist(d *pb.Debate, err error) (gist, error) {
	if err != nil {
		return gist{}, grpcError(err)
	}
	state, err := council.Match(strings.TrimPrefix(d.GetStatus().String(), "DEBATE_STATUS_"), run.Statuses()...)
	g := gist{
		run.ID(d.GetDebateId()), run.Tenant(d.GetTenantId()), state, d.GetTemplateId(), d.GetLabel(), d.GetFinalVerdict(),
		d.GetCacheHit(), run.Priority(d.GetPriority()), nil,
	}
	if d.QueuedAhead != nil {
		g.queuedAhead = new(int(d.GetQueuedAhead()))
	}
	return g, err
}

func (g grpcTransport) create(o order) (gist, error) {
	req := &pb.CreateDebateRequest{TemplateId: o.template, Question: o.question, Priority: o.priority}
	if o.rounds != 0 {
		req.Options = &pb.DebateOptions{MaxRounds: new(int32(o.rounds))}
	}
	return grpcGist(g.stub.CreateDebate(metadata.AppendToOutgoingContext(g.stub.ctx, "idempotency-key", o.idempotencyKey), req))
}

func (g grpcTransport) get(id run.ID) (gist, error) {
	return grpcGist(g.stub.GetDebate(g.stub.ctx, &pb.GetDebateRequest{DebateId: string(id)}))
}

func (g grpcTransport) list(page, size int) (ids []run.ID, total int, err error) {
	resp, err := g.stub.ListDebates(g.stub.ctx, &pb.ListDebatesRequest{Page: new(int32(page)), PageSize: new(int32(size))})
	for _, d := range resp.GetDebates() {
		ids = append(ids, run.ID(d.GetDebateId()))
	}
	return ids, int(resp.GetTotal()), grpcError(err)
}

func (g grpcTransport) cancel(id run.ID) error {
	resp, err := g.stub.CancelDebate(g.stub.ctx, &pb.CancelDebateRequest{DebateId: string(id)})
	require.Equal(g.stub.t, err == nil, resp.GetCancelled())
	return grpcError(err)
}

type mcpTransport struct{ agent *agent }

// overMCP connects with a good key and then changes it, so that it is the tool
// call that a bad one fails.
func overMCP(t *testing.T, node *apptest.Node, key string) transport {
	header := http.Header{"Authorization": {"Bearer acme-old-key"}}
	a := agentSetup{header: header}.connect(t, node)
	if header.Del("Authorization"); key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
	return mcpTransport{a}
}

// call finds a refusal's status by its name, in a tool's error or the client's.
func (m mcpTransport) call(tool, arguments string) (toolResult, error) {
	result, err := m.agent.begin(m.agent.t.Context(), tool, arguments)()
	if err == nil && !result.isError {
		return result, nil
	}
	p := &api.Problem{Detail: result.text}
	if err != nil {
		p.Detail = err.Error()
	}
	for code := http.StatusBadRequest; code < http.StatusInternalServerError; code++ {
		if name := http.StatusText(code); name != "" && strings.Contains(p.Detail, name) {
			p.Status = code
		}
	}
	return result, p
}

func mcpGist(result toolResult, err error) (gist, error) {
	if err != nil {
		return gist{}, err
	}
	return gistOf(result.debate().Debate), nil
}

func (m mcpTransport) create(o order) (gist, error) {
	return mcpGist(m.call("start_debate", apptest.JSON(m.agent.t, struct {
		api.CreateDebate
		IdempotencyKey string `json:"idempotencyKey,omitempty"`
	}{o.request(), o.idempotencyKey})))
}

func (m mcpTransport) get(id run.ID) (gist, error) {
	return mcpGist(m.call("get_debate", fmt.Sprintf(`{"debateId": %q}`, id)))
}

func (m mcpTransport) list(page, size int) ([]run.ID, int, error) {
	result, err := m.call("list_debates", fmt.Sprintf(`{"page": %d, "pageSize": %d}`, page, size))
	if err != nil {
		return nil, 0, err
	}
	found := structured[struct {
		Debates debatePage
		Total   int
	}](result)
	return found.Debates.ids(), found.Total, nil
}

func (m mcpTransport) cancel(id run.ID) error {
	_, err := m.call("cancel_debate", fmt.Sprintf(`{"debateId": %q}`, id))
	return err
}
