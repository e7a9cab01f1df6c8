package workflow

import (
	"github.com/tidwall/sjson"

	"delibera/internal/queue/run"
)

// The entries that a session writes, besides those of package run, those of failed
// attempts, and those of a council that reviews a task. A session cannot be retried,
// and streams every entry, so a type declares only its fold.
const (
	TypeProject    run.EntryType = "project"    // the workspace's settings when the session began
	TypeStage      run.EntryType = "stage"      // the start of a [Visit]
	TypeClaim      run.EntryType = "claim"      // the task that a visit works on
	TypeRoute      run.EntryType = "route"      // the [Route] of a tool-heavy stage
	TypeReply      run.EntryType = "reply"      // a model's [Reply]
	TypeAssessment run.EntryType = "assessment" // the [Assessment] of a call, before it runs
	TypeResult     run.EntryType = "result"     // the [ToolResult] of a call
	TypeDiff       run.EntryType = "diff"       // what a task changed, for its review
	TypeExit       run.EntryType = "exit"       // the [Exit] from a stage
)

// Public is an entry as clients are shown it: without a reply's thinking, which is no part of the answer
// and is mostly encrypted.
func Public(e run.Entry) run.Entry {
	if e.Type != TypeReply {
		return e
	}
	if data, err := sjson.DeleteBytes(e.Data, "thought"); err == nil {
		e.Data = data
	}
	return e
}

// folds says how each type of entry changes the state. The other types change nothing.
var folds = map[run.EntryType]func(*State, run.Entry) error{
	TypeProject:    decoded((*State).foldProject),
	TypeStage:      decoded((*State).foldStage),
	TypeClaim:      decoded((*State).foldClaim),
	TypeReply:      decoded((*State).foldReply),
	TypeAssessment: decoded((*State).foldAssessment),
	TypeResult:     decoded((*State).foldResult),
	TypeExit:       decoded((*State).foldExit),
}

func decoded[T any](fold func(*State, T)) func(*State, run.Entry) error {
	return func(s *State, e run.Entry) error {
		data, err := run.Decode[T](e)
		if err == nil {
			fold(s, data)
		}
		return err
	}
}

// Apply reads one more entry. It passes over types that it does not know, and over
// the entries of a visit that never began.
func (s *State) Apply(e run.Entry) error {
	fold := folds[e.Type]
	if fold == nil || len(s.Visits) == 0 && e.Type != TypeProject && e.Type != TypeStage {
		return nil
	}
	return fold(s, e)
}
