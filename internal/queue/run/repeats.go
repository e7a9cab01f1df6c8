package run

import "slices"

// A Filter picks the entries of a stored log that count. After a torn write to its append-only file,
// Redis may replay half a transition, so a log may hold a step twice, or entries after its ending.
// The first entry of each step counts, up to the first ending. The zero value starts a log.
type Filter struct {
	seen  map[Step]bool
	ended bool
}

// Keep reports whether the log's next entry counts.
func (f *Filter) Keep(e Entry) bool {
	if f.ended || f.seen[e.Step] {
		return false
	}
	if f.seen == nil {
		f.seen = map[Step]bool{}
	}
	f.seen[e.Step] = true
	_, f.ended = e.Type.Ends()
	return true
}

// Overruled reports an ending that another kind of ending follows. Redis puts what it brings back of a torn
// write ahead of the writes that it has acknowledged since, so the later ending is the true one.
func Overruled(e Entry, later []Entry) bool {
	_, ends := e.Type.Ends()
	return ends && slices.ContainsFunc(later, func(other Entry) bool { return other.Step == StepEnd && other.Type != e.Type })
}

// Distinct returns the entries of a stored log that are not [Overruled], and that a [Filter] keeps.
func Distinct(stored []Entry) []Entry {
	var filter Filter
	kept := make([]Entry, 0, len(stored))
	for i, e := range stored {
		if !Overruled(e, stored[i+1:]) && filter.Keep(e) {
			kept = append(kept, e)
		}
	}
	return kept
}
