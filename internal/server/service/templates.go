package service

import (
	"cmp"
	"fmt"

	"delibera/internal/engine/council"
	"delibera/internal/engine/template"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// Templates lists the councils that can be asked for.
func (s *Service) Templates() []api.Template {
	all := s.opts.Templates.All()
	list := make([]api.Template, len(all))
	for i, tmpl := range all {
		list[i] = s.describe(tmpl)
	}
	return list
}

// Template returns one council, or [run.ErrNotFound].
func (s *Service) Template(id string) (api.Template, error) {
	tmpl, err := s.opts.Templates.Get(id)
	if err != nil {
		return api.Template{}, fmt.Errorf("%w: %w", run.ErrNotFound, err)
	}
	return s.describe(tmpl), nil
}

func (s *Service) describe(tmpl template.Template) api.Template {
	dispositions := map[council.Choice]council.Disposition{}
	for _, outcome := range tmpl.Council.Outcomes {
		dispositions[outcome.Name] = outcome.Disposition
	}
	return api.Template{
		TemplateID: string(tmpl.ID), DisplayName: tmpl.DisplayName, Description: tmpl.Description, Vertical: tmpl.Vertical,
		Strategy:         cmp.Or(tmpl.Strategy, s.opts.Defaults.Strategy),
		DefaultMaxRounds: cmp.Or(tmpl.MaxRounds, s.opts.Defaults.Rounds),
		MemberRoles:      tmpl.Council.Roles(),
		VotingStrategy:   tmpl.Council.Voting,
		RAGEnabled:       s.opts.Library != nil,
		Outcomes:         tmpl.Council.Outcomes.Names(),
		Dispositions:     dispositions,
	}
}
