package service

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/server/api"
)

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
		d.spec.Seed, d.seeded = *o.Seed, true
	}
	if o.EarlyStop != nil {
		d.spec.EarlyStop = *o.EarlyStop
	}
	if o.TokenBudget != nil {
		if d.spec.TokenBudget = *o.TokenBudget; d.spec.TokenBudget < 1 {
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

// request notes the model that a field asked for.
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
