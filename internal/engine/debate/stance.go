package debate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"delibera/internal/engine/council"
)

// Stances are what a turn says of the findings from earlier rounds.
type Stances struct {
	Supports   []council.FindingID `json:"supports,omitempty"`
	Challenges []council.FindingID `json:"challenges,omitempty"`
	// ChallengeReasons has an entry for each challenge that gave a reason.
	ChallengeReasons map[council.FindingID]string `json:"challengeReasons,omitempty"`
	// Duplicates maps findings of the member's own to those that they repeat.
	Duplicates map[council.FindingID]council.FindingID `json:"duplicates,omitempty"`
}

func stanceProperties() []property {
	return []property{
		{"supports", listOf(textShape)},
		{"challenges", listOf(objectOf(property{"id", textShape}, property{"reason", textShape}))},
		{"duplicates", listOf(objectOf(property{"id", textShape}, property{"sameAs", textShape}))},
	}
}

type stancesReply struct {
	Supports   []reference `json:"supports"`
	Challenges []reference `json:"challenges"`
	Duplicates []reference `json:"duplicates"`
}

// A reference names a finding in a reply. Models write it as an object, as a bare
// id such as "F2", "f2" or 2, or as an id with the reason after it.
type reference struct {
	id, sameAs council.FindingID
	reason     string
}

var referenceText = regexp.MustCompile(`(?s)^\W*[Ff]?(\d+[a-z]*)\b(?:\s*[:–—-]\s*(.*))?`)

func (r *reference) UnmarshalJSON(data []byte) error {
	value := gjson.ParseBytes(data)
	if !value.IsObject() {
		r.id, r.reason = parseReference(value.String())
		return nil
	}
	for key, field := range value.ForEach {
		switch strings.ToLower(key.Str) {
		case "id":
			r.id, _ = parseReference(field.String())
		case "sameas":
			r.sameAs, _ = parseReference(field.String())
		case "reason":
			r.reason = strings.TrimSpace(field.Str)
		}
	}
	return nil
}

func parseReference(text string) (id council.FindingID, rest string) {
	match := referenceText.FindStringSubmatch(text)
	if match == nil {
		return "", ""
	}
	return council.FindingID("F" + match[1]), strings.TrimSpace(match[2])
}

// stances keeps what the reply says of findings that are in the pool.
func (r stancesReply) stances(p pool) Stances {
	known := func(id council.FindingID) bool {
		return slices.ContainsFunc(p, func(f pooled) bool { return f.id == id })
	}
	ids := func(references []reference) []council.FindingID {
		var ids []council.FindingID
		for _, ref := range references {
			if known(ref.id) {
				ids = append(ids, ref.id)
			}
		}
		slices.SortFunc(ids, func(a, b council.FindingID) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
		return slices.Compact(ids)
	}
	s := Stances{
		Supports: ids(r.Supports), Challenges: ids(r.Challenges),
		ChallengeReasons: map[council.FindingID]string{}, Duplicates: map[council.FindingID]council.FindingID{},
	}
	for _, ref := range r.Challenges {
		if known(ref.id) && ref.reason != "" {
			s.ChallengeReasons[ref.id] = ref.reason
		}
	}
	for _, ref := range r.Duplicates {
		if known(ref.id) && known(ref.sameAs) && ref.id != ref.sameAs {
			s.Duplicates[ref.id] = ref.sameAs
		}
	}
	return s
}
