package service

import (
	"context"

	"delibera/internal/queue/run"
)

// lookup returns the state of the run that a reference names.
func lookup(ctx context.Context, runs Reader, ref Ref) (run.State, error) {
	state, err := runs.Get(ctx, ref.Tenant, ref.ID)
	switch {
	case err != nil:
		return run.State{}, err
	case !ref.matches(state.Kind):
		return run.State{}, run.ErrNotFound
	default:
		return withEnding(ctx, runs, state)
	}
}

// withEnding corrects the state of a finished run whose log goes on past its ending. The log outranks
// the state, but is read only if its last entry disagrees with the status.
func withEnding(ctx context.Context, runs Reader, state run.State) (run.State, error) {
	if status, _ := state.Last.Type.Ends(); !state.Status.Finished() || status == state.Status {
		return state, nil
	}
	entries, err := readLog(ctx, runs, state.ID)
	return correctedBy(entries, state), err
}

// correctedBy returns a state with the cost and any ending that its log has.
func correctedBy(entries []run.Entry, state run.State) run.State {
	state.Usage = run.Usage{}
	for _, e := range entries {
		state.Usage = state.Usage.Plus(e.Usage)
		if status, ends := e.Type.Ends(); ends {
			state.Status, state.Last = status, e
		}
	}
	return state
}

// readLog returns the entries of a run's log that count.
func readLog(ctx context.Context, runs Reader, id run.ID) ([]run.Entry, error) {
	stored, err := runs.Log(ctx, id)
	return run.Distinct(stored), err
}
