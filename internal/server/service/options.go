package service

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/engine/template"
	"delibera/internal/server/api"
)

// newDraft starts a spec with the default of every option.
func (s *Service) newDraft(tmpl template.Template) *draft {
	return &draft{
		template: string(tmpl.ID),
		spec: debate.Spec{
			Engine:      debate.Version,
			Council:     tmpl.Council,
			Requested:   map[council.Role]debate.ModelChoice{},
			Strategy:    cmp.Or(tmpl.Strategy, s.opts.Defaults.Strategy),
			Rounds:      cmp.Or(tmpl.MaxRounds, s.opts.Defaults.Rounds),
			Temperature: s.opts.Defaults.Temperature,
			EarlyStop:   true,
			Approval:    debate.ApprovalNever,
			Seed:        newSeed(),
		},
		modelFields: map[council.Role]string{},
		faults:      api.Invalid{},
	}
}

// setOptions applies a request's options. The prefix starts the field names in its faults.
func (d *draft) setOptions(prefix string, o api.Options) {
	if o.MaxRounds != nil && d.faults.Check(prefix+"maxRounds", council.CheckRounds(*o.MaxRounds)) {
		d.spec.Rounds = *o.MaxRounds
	}
	if o.Temperature != nil && d.faults.Check(prefix+"temperature", council.CheckTemperature(*o.Temperature)) {
		d.spec.Temperature = *o.Temperature
	}
	if o.VotingStrategy != "" {
		method, err := council.ParseMethod(o.VotingStrategy)
		d.faults.Check(prefix+"votingStrategy", err)
		d.spec.Council.Voting = method
	}
	if o.Seed != nil {
		d.spec.Seed, d.seeded = *o.Seed, true
	}
	if o.EarlyStop != nil {
		d.spec.EarlyStop = *o.EarlyStop
	}
	if o.TokenBudget != nil {
		d.spec.TokenBudget = *o.TokenBudget
		if d.spec.TokenBudget < 1 {
			d.faults.Addf(prefix+"tokenBudget", "a budget is a number of tokens above 0; leave it out for none")
		}
	}
	choose(d, &d.spec.Approval, prefix+"approval", o.Approval, debate.ApprovalNever, debate.ApprovalAlways, debate.ApprovalOnSplit)
	choose(d, &d.behavior, prefix+"cacheBehavior", o.CacheBehavior,
		cacheReadWrite, cacheReadOnly, cacheWriteThrough, cacheBypass, cacheDisabled)
	d.setWeights(prefix+"memberWeights.", o.MemberWeights)
	for _, name := range slices.Sorted(maps.Keys(o.Models)) {
		field := fmt.Sprintf("%smodels.%.200s", prefix, name)
		if role, err := council.Match(name, d.speakers()...); d.faults.Check(field, err) {
			d.request(role, o.Models[name], field)
		}
	}
}

// choose sets an option that is one of a few names, if the request gave it.
func choose[T ~string](d *draft, option *T, field, given string, valid ...T) {
	if strings.TrimSpace(given) == "" {
		return
	}
	if name, err := council.Match(given, valid...); d.faults.Check(field, err) {
		*option = name
	}
}

// request records the model that was asked for a role, and the field that asked.
func (d *draft) request(role council.Role, choice api.ModelChoice, field string) {
	if choice != (api.ModelChoice{}) {
		d.spec.Requested[role], d.modelFields[role] = debate.ModelChoice(choice), field
	}
}

func (d *draft) setWeights(prefix string, weights map[string]float64) {
	roles := d.spec.Council.Roles()
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		field := fmt.Sprintf("%s%.200s", prefix, name)
		role, err := council.Match(name, roles...)
		if d.faults.Check(field, err) && d.faults.Check(field, council.CheckWeight(weights[name])) {
			d.spec.Council.Seats[slices.Index(roles, role)].Weight = weights[name]
			d.weighted = true
		}
	}
}
