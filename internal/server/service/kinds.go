package service

import (
	"context"

	"delibera/internal/engine/debate"
	"delibera/internal/engine/workflow"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// A kind has everything that the service does differently for one kind of run. The use cases in runs.go do the rest.
type kind struct {
	// start decodes the body of a request and queues the run.
	start func(s *Service, ctx context.Context, caller Caller, body []byte) (api.Run, error)
	// present builds the reply from the state alone, so that listing runs reads none of their logs.
	present func(run.State) (api.Run, error)
	// addLog, if set, adds to a single run's reply the fields that need its whole log.
	addLog func(api.Run, []run.Entry) error
	// events returns the function that turns the entries of one run's log into the events of its stream.
	events func(run.ID) func(run.Entry) (api.Event, error)
	// disabled, if set, returns the reason why this server does not offer the kind, or nil if it does.
	disabled func(Options) error
}

// kindOf returns the zero kind for a name that only a newer release knows.
func kindOf(name run.Kind) kind {
	switch name {
	case debate.Kind:
		return kind{start: starter((*Service).Create), present: presenter(presentDebate), events: debateEvents}
	case workflow.Kind:
		return kind{
			start: starter((*Service).createSession), present: presenter(presentSession), events: sessionEvents,
			addLog: addSessionLog, disabled: sessionsDisabled,
		}
	default:
		return kind{}
	}
}

// runPointer lets the two adapters below return the address of an R as an [api.Run].
type runPointer[R any] interface {
	*R
	api.Run
}

func starter[T, R any, P runPointer[R]](
	create func(*Service, context.Context, Caller, T) (R, error),
) func(*Service, context.Context, Caller, []byte) (api.Run, error) {
	return func(s *Service, ctx context.Context, caller Caller, body []byte) (api.Run, error) {
		req, warnings, err := api.Decode[T](body)
		if err != nil {
			return nil, err
		}
		caller.Warnings = warnings
		created, err := create(s, ctx, caller, req)
		return P(&created), err
	}
}

func presenter[R any, P runPointer[R]](present func(run.State) (R, error)) func(run.State) (api.Run, error) {
	return func(state run.State) (api.Run, error) {
		presented, err := present(state)
		return P(&presented), err
	}
}
