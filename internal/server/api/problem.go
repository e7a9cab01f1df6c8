package api

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"delibera/internal/queue/run"
)

// A Problem is the body of an HTTP error, after RFC 9457.
type Problem struct {
	Type          string  `json:"type"`
	Title         string  `json:"title"`
	Status        int     `json:"status"`
	Detail        string  `json:"detail"`
	CorrelationID string  `json:"correlationId"`
	Errors        Invalid `json:"errors,omitempty"`
	DebateID      run.ID  `json:"debateId,omitempty"`
}

func (p *Problem) Error() string { return p.Detail }

// Invalid is a refused request: what is wrong with it, by field.
type Invalid map[string][]string

// Addf notes a fault in a field.
func (v Invalid) Addf(field, format string, args ...any) {
	const maxFields = 50
	if len(v) < maxFields {
		v[field] = append(v[field], fmt.Sprintf(format, args...))
	}
}

// Check notes the error of a field, if there is one, and reports whether it is sound.
func (v Invalid) Check(field string, err error) bool {
	if err != nil {
		v.Addf(field, "%v", err)
	}
	return err == nil
}

// Err is nil if nothing was noted.
func (v Invalid) Err() error {
	if len(v) == 0 {
		return nil
	}
	return v
}

func (v Invalid) Error() string {
	var faults []string
	for _, field := range slices.Sorted(maps.Keys(v)) {
		faults = append(faults, field+": "+strings.Join(v[field], "; "))
	}
	return strings.Join(faults, ". ")
}
