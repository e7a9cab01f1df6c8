package debate

import (
	"fmt"
	"slices"
	"strings"

	"delibera/internal/engine/council"
)

// identifyV1 gives ids to the claims of a round that engine version 1 closed, and
// whose closing entry therefore has none.
//
// That engine gave one id to all the claims about a place, and showed members the
// gravest. Their stored supports and challenges name those ids. So the gravest
// claim keeps its id, and a different claim about the same place gets a letter
// after it, as in F2b.
func (t *Transcript) identifyV1(claims []raised) []council.FindingID {
	shared := make([]council.FindingID, len(claims))
	for i, c := range claims {
		n := 0
		for ; n < len(t.placesV1); n++ {
			shared[i] = council.FindingID(fmt.Sprint("F", n+1))
			if samePlaceV1(t.placesV1[n], c.claim) && !slices.Contains(shared[c.reply:i], shared[i]) {
				break
			}
		}
		if n == len(t.placesV1) {
			t.placesV1, shared[i] = append(t.placesV1, c.claim), council.FindingID(fmt.Sprint("F", n+1))
		}
	}

	order := make([]int, len(claims))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return claims[a].Severity.Compare(claims[b].Severity) })
	used := map[council.FindingID]bool{}
	for _, f := range t.pool {
		used[f.id] = true
	}
	ids, index := make([]council.FindingID, len(claims)), t.pool.index()
	for _, i := range order {
		// Only a claim that shared the id may share the finding, or the id would be lost.
		ids[i] = index.find(claims[i])
		if strings.TrimRight(string(ids[i]), letters) != string(shared[i]) {
			ids[i] = shared[i]
			for n := 1; used[ids[i]]; n++ {
				ids[i] = shared[i] + council.FindingID(strings.Repeat("z", n/len(letters))+string(letters[n%len(letters)]))
			}
		}
		used[ids[i]] = true
		index.add(claims[i], ids[i])
	}
	return ids
}

const letters = "abcdefghijklmnopqrstuvwxyz"

// samePlaceV1 reports whether engine version 1 took two claims for one finding.
func samePlaceV1(a, b *claim) bool {
	switch {
	case a.Verified != b.Verified, a.Location.DocumentID != b.Location.DocumentID:
		return false
	case !a.Verified && isBlank(a.Quote):
		return strings.EqualFold(a.Description, b.Description)
	case !a.Verified:
		return strings.TrimSpace(a.Quote) == strings.TrimSpace(b.Quote)
	}
	shared := min(a.Span.To, b.Span.To) - max(a.Span.From, b.Span.From)
	return shared > 0 && (a.Location == b.Location || 2*shared >= max(a.Span.To-a.Span.From, b.Span.To-b.Span.From))
}
