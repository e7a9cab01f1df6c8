package service

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"delibera/internal/api"
	"delibera/internal/council"
	"delibera/internal/debate"
	"delibera/internal/llm"
	"delibera/internal/run"
	"delibera/internal/template"
)

// A draft is a spec being put together from a request. It gathers every fault,
// so that one 400 names them all.
type draft struct {
	template string
	label    string
	spec     debate.Spec
	// retryOf and entries are the debate that this one goes on from, and its work.
	retryOf run.ID
	entries []run.Entry

	modelFields map[council.Role]string // where the request named each model
	weighted    bool                    // the request set weights
	faults      api.Invalid
	warnings    []string
}

func (s *Service) newDraft(tmpl template.Template) *draft {
	// Small enough to survive a client that reads every number as a float.
	const seeds = 1 << 53
	return &draft{
		template: string(tmpl.ID),
		spec: debate.Spec{
			Engine:      debate.Version,
			Council:     tmpl.Council,
			Requested:   map[council.Role]debate.ModelChoice{},
			Strategy:    cmp.Or(tmpl.Strategy, s.opts.Defaults.Strategy),
			Rounds:      cmp.Or(tmpl.MaxRounds, s.opts.Defaults.Rounds),
			Temperature: s.opts.Defaults.Temperature,
			Seed:        rand.Int64N(seeds),
		},
		modelFields: map[council.Role]string{},
		faults:      api.Invalid{},
	}
}

func (d *draft) setMatter(m api.Matter) {
	d.spec.Question = strings.TrimSpace(m.Question)
	switch {
	case d.spec.Question == "":
		d.faults.Addf("question", "a question is required")
	case len(m.Question) > api.MaxQuestionBytes:
		d.faults.Addf("question", "a question is at most %d KiB: put long material in inputData", api.MaxQuestionBytes>>10)
	}
	if len(m.CorpusIDs) > 0 {
		d.faults.Addf("corpusIds", "this server has no corpora: put the text in knowledgeText")
	}
	var warnings []string
	d.spec.Input, warnings = documents(m)
	d.warnings = append(d.warnings, warnings...)
}

// setOptions applies options whose fields are named from the prefix.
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
		d.spec.Seed = *o.Seed
	}
	d.setWeights(prefix+"memberWeights.", o.MemberWeights)
	for _, name := range slices.Sorted(maps.Keys(o.Models)) {
		field := fmt.Sprintf("%smodels.%.200s", prefix, name)
		if role, err := council.Match(name, d.speakers()...); d.faults.Check(field, err) {
			d.spec.Requested[role], d.modelFields[role] = debate.ModelChoice(o.Models[name]), field
		}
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

// speakers are the roles that need a model.
func (d *draft) speakers() []council.Role {
	if d.spec.Council.Chair == nil {
		return d.spec.Council.Roles()
	}
	return append(d.spec.Council.Roles(), council.Chairman)
}

// freeze resolves what is left to the server, and reports the draft's faults.
func (s *Service) freeze(d *draft) error {
	d.spec.Phases = s.strategies[d.spec.Strategy]
	s.resolveModels(d)
	if d.weighted && d.spec.Council.Voting == council.Majority {
		d.warnings = append(d.warnings, "weights were ignored: Majority gives each seat one vote; set votingStrategy to Weighted")
	}
	if len(d.faults) == 0 {
		d.faults.Check("inputData", d.spec.CheckFit())
	}
	return d.faults.Err()
}

func (s *Service) resolveModels(d *draft) {
	d.spec.Models = map[council.Role]llm.Model{}
	for _, role := range d.speakers() {
		chosen := d.spec.Requested[role]
		model, err := s.opts.Roster.Resolve(d.template, role, chosen.Provider, chosen.Model)
		d.faults.Check(cmp.Or(d.modelFields[role], "options.models"), err)
		d.spec.Models[role] = model
	}
}
