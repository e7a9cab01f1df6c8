package mcp

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"delibera/internal/engine/debate"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/internal/server/service"
)

func (s *server) startDebate(ctx context.Context, c *call, args startArgs) (debateResult, error) {
	return s.runTemplate(ctx, c, templateArgs{args, waitArgs{WaitSeconds: new(0)}})
}

func (s *server) runTemplate(ctx context.Context, c *call, args templateArgs) (debateResult, error) {
	input, err := args.input(args.Context)
	if err != nil {
		return debateResult{}, err
	}
	req := api.CreateDebate{TemplateID: args.TemplateID, DebateInput: input, Options: args.Options}
	c.IdempotencyKey = args.IdempotencyKey
	return s.runDebate(ctx, c, args.WaitSeconds, func() (*api.Debate, error) { return s.service.Create(ctx, c.Caller, req) })
}

func (s *server) runScenario(ctx context.Context, c *call, args scenarioArgs) (debateResult, error) {
	req, warnings, err := args.request()
	if err != nil {
		return debateResult{}, err
	}
	c.IdempotencyKey, c.Warnings = args.IdempotencyKey, append(c.Warnings, warnings...)
	return s.runDebate(ctx, c, args.WaitSeconds, func() (*api.Debate, error) { return s.service.CreateScenario(ctx, c.Caller, req) })
}

func (s *server) runDebate(ctx context.Context, c *call, waitSeconds *int, create func() (*api.Debate, error)) (debateResult, error) {
	if err := checkWait(waitSeconds); err != nil {
		return debateResult{}, err
	}
	d, err := create()
	if err != nil {
		return debateResult{}, err
	}
	result := present(*s.await(ctx, c, d, waitSeconds))
	// The caller asked for a verdict, so a cancelled debate is an error here.
	result.isError = result.isError || result.Status == run.Cancelled
	return result, nil
}

func (s *server) getDebate(ctx context.Context, c *call, args getArgs) (debateResult, error) {
	if err := checkWait(&args.WaitSeconds); err != nil {
		return debateResult{}, err
	}
	d, err := s.find(ctx, c, args.debateArgs)
	if err != nil {
		return debateResult{}, err
	}
	d = s.await(ctx, c, d, &args.WaitSeconds)
	d.Warnings = append(d.Warnings, c.Warnings...)
	return present(*d), nil
}

func (s *server) cancelDebate(ctx context.Context, c *call, args debateArgs) (debateResult, error) {
	d, err := s.find(ctx, c, args)
	if err != nil {
		return debateResult{}, err
	}
	if err := s.service.Cancel(ctx, service.DebateRef(c.Tenant, d.DebateID)); err != nil {
		return debateResult{}, err
	}
	d, err = s.service.Debate(ctx, c.Tenant, d.DebateID)
	if err != nil {
		return debateResult{}, err
	}
	return present(*d), nil
}

func (s *server) find(ctx context.Context, c *call, args debateArgs) (d *api.Debate, err error) {
	id, err := run.ParseID(strings.TrimSpace(args.DebateID))
	if err == nil {
		d, err = s.service.Debate(ctx, c.Tenant, id)
	}
	if errors.Is(err, run.ErrNotFound) {
		err = &api.Problem{Status: http.StatusNotFound, Detail: "debateId names none of your debates, or one that has expired; list_debates has the rest"}
	}
	return d, err
}

type debateList struct {
	Debates  []debateBrief `json:"debates"`
	Total    int           `json:"total" jsonschema:"How many match, on all pages."`
	Warnings []string      `json:"warnings,omitempty"`
}

func (s *server) listDebates(ctx context.Context, c *call, args listArgs) (debateList, error) {
	filter := api.Filter{TemplateID: args.TemplateID, Status: args.Status}
	debates, total, err := s.service.List(ctx, c.Tenant, debate.Kind, filter, api.Page{Number: args.Page, Size: args.PageSize})
	list := debateList{Debates: make([]debateBrief, len(debates)), Total: total, Warnings: c.Warnings}
	for i, d := range debates {
		list.Debates[i] = brief(d.(*api.Debate))
	}
	return list, err
}

type templateList struct {
	Templates []api.Template `json:"templates"`
}

func (s *server) listTemplates(context.Context, *call, struct{}) (templateList, error) {
	return templateList{s.service.Templates()}, nil
}
