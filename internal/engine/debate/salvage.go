package debate

import (
	"encoding/json"

	"delibera/internal/queue/run"
)

// Salvage returns the entries of a failed or cancelled debate with which a new
// one can begin: the closed rounds whole, and the answers given since. What
// failed is left out, to be tried afresh, and so is all from the gate on: a
// person decided about another debate. A retrieval that no answer rests on is
// left out too, since the documents may have changed, and so is a split, since
// the models may have.
func Salvage(entries []run.Entry) ([]run.Entry, error) {
	t, err := Read(entries)
	if err != nil {
		return nil, err
	}
	var kept []run.Entry
	for _, e := range entries {
		switch e.Type {
		case run.TypeGate:
			return kept, nil
		case TypeRetrieval, TypeRound, TypeRuling, TypeOutput:
		case TypeReading, TypeTurn, TypeRequote, TypeRanking:
			speech, err := run.Decode[Speech[json.RawMessage]](e)
			if err != nil {
				return nil, err
			}
			if closed := e.Round > 0 && e.Round <= len(t.Rounds); speech.Error != "" && !closed {
				continue
			}
		default:
			continue
		}
		kept = append(kept, Reissue(e))
	}
	if last := len(kept) - 1; last >= 0 && kept[last].Type == TypeRetrieval {
		kept = kept[:last]
	}
	return kept, nil
}

// Reissue copies an entry for a run that does not pay for it.
func Reissue(e run.Entry) run.Entry {
	fresh := run.NewEntry(e.Type, e.Step)
	fresh.Round, fresh.Data = e.Round, e.Data
	return fresh
}
