package roster

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"delibera/internal/engine/council"
	"delibera/internal/llm"
)

// A seat is the template and role that a rule applies to, in lower case. An empty
// part matches any.
type seat struct{ template, role string }

func newSeat(template, role string) seat {
	return seat{strings.ToLower(strings.TrimSpace(template)), strings.ToLower(strings.TrimSpace(role))}
}

// A rule gives a seat its model.
type rule struct {
	seat
	model llm.Model
	place string // its file, line and field
}

func (l *loader) addSeat(field string, entry seatEntry) {
	provider, name := strings.TrimSpace(entry.Provider), strings.TrimSpace(entry.Model)
	if !l.Require(field, provider != "" || name != "", "name a provider, a model or both") {
		return
	}
	if _, err := l.find(provider, ""); !l.Check(field+".provider", err) {
		return
	}
	model, err := l.find(provider, name)
	l.Check(field+".model", err)
	s := newSeat(entry.Template, entry.Role)
	l.Require(field, !slices.ContainsFunc(l.rules, func(r rule) bool { return r.seat == s }), "an earlier rule has the same template and role")
	l.rules = append(l.rules, rule{s, model, fmt.Sprintf("%s:%d: %s", l.Name, l.Line(field), field)})
}

func (r *Roster) modelForSeat(s seat) llm.Model {
	for _, match := range []seat{s, {role: s.role}, {template: s.template}, {}} {
		if i := slices.IndexFunc(r.rules, func(r rule) bool { return r.seat == match }); i >= 0 {
			return r.rules[i].model
		}
	}
	return r.models[0]
}

// CheckSeats refuses the rules that can match no seat. It is given the roles of each template, and the
// name of one more, whose roles each request makes up.
func (r *Roster) CheckSeats(roles map[string][]council.Role, open string) error {
	var errs []error
	for _, rule := range r.rules {
		if err := rule.check(roles, open); err != nil {
			errs = append(errs, fmt.Errorf("DELIBERA_PROVIDERS_FILE: %s: %w", rule.place, err))
		}
	}
	return errors.Join(errs...)
}

func (s seat) check(roles map[string][]council.Role, open string) error {
	if s.template == open {
		return nil
	}
	templates := slices.Sorted(maps.Keys(roles))
	if _, err := council.Match(s.template, append(templates, open)...); s.template != "" && err != nil {
		return fmt.Errorf("the template %w; for one of your own, set DELIBERA_TEMPLATES_DIR or DELIBERA_WORKFLOWS_DIR", err)
	}
	var choices []council.Role
	for _, template := range templates {
		if s.template == "" || strings.EqualFold(s.template, template) {
			choices = append(choices, roles[template]...)
		}
	}
	slices.Sort(choices)
	_, err := council.Match(s.role, slices.Compact(choices)...)
	switch {
	case s.role == "" || err == nil:
		return nil
	case s.template == "":
		return fmt.Errorf("the role %w; for one that requests make up, add template: %s", err, open)
	}
	return fmt.Errorf("the role %w", err)
}
