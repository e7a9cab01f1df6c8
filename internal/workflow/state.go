package workflow

import (
	"encoding/json"
	"errors"
	"slices"

	"delibera/internal/run"
	"delibera/internal/workspace"
)

// A State is a session's log, read. The engine, the API and a replay all see a
// session through it. Its zero value is an empty log.
type State struct {
	Visits    []Visit    `json:"stages"`
	Tasks     Tasks      `json:"tasks"`
	Artifacts []Artifact `json:"artifacts"`
	// Files are those that were written, each as it last was.
	Files []File `json:"files"`
	// Simulated says that some or all of the work was done by no model.
	Simulated bool `json:"simulated"`

	project workspace.Project
	// worked is the task that was claimed last, and so is the one to review.
	worked string
	// originals are the files as they were before each task first wrote them.
	originals map[taskFile]*string
	// seen is how much of each file the present visit has read, and unread the
	// files that it tried to overwrite before it had.
	seen   map[string]Reading
	unread []string
}

type taskFile struct{ task, path string }

// A VisitStatus is how a stage's work stands.
type VisitStatus string

// The statuses of a visit.
const (
	Running   VisitStatus = "running"
	Completed VisitStatus = "completed"
	// Blocked is a stage that did not do what is required of it.
	Blocked VisitStatus = "blocked"
	// Rejected is a stage whose proposal of a wider scope was turned down.
	Rejected VisitStatus = "rejected"
)

// A Visit is one entry to a stage, and what came of it.
type Visit struct {
	Stage StageID `json:"stage"`
	Task  string  `json:"task,omitempty"`
	Model string  `json:"model,omitempty"`
	// Artifact is the one that it emitted, and Planned says that it added tasks.
	Artifact string `json:"artifact,omitempty"`
	Planned  bool   `json:"planned,omitzero"`
	Exit
}

// An Exit is how a visit ended, and where the session went from it.
type Exit struct {
	Status VisitStatus `json:"status"`
	// Summary is the model's last word, or why the stage did not complete.
	Summary    string  `json:"summary,omitempty"`
	Review     *Review `json:"review,omitempty"`
	Transition string  `json:"transition,omitempty"`
	To         StageID `json:"to,omitempty"`
}

// An Artifact is a stage's product. A later one of the same name and task
// takes its place.
type Artifact struct {
	Name    string          `json:"name"`
	Stage   StageID         `json:"stage"`
	Task    string          `json:"task,omitempty"`
	Content json.RawMessage `json:"content"`
}

// A File is one that a session wrote.
type File struct {
	Path   string `json:"path"`
	Task   string `json:"task"`
	Bytes  int    `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// Read turns a log into a state. It calls no model and touches no file.
func Read(entries []run.Entry) (*State, error) {
	s := &State{Visits: []Visit{}, Tasks: Tasks{}, Artifacts: []Artifact{}, Files: []File{}}
	for _, e := range entries {
		if err := s.Apply(e); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Result sums up the session so far.
func (s *State) Result() Result {
	return Result{Tasks: len(s.Tasks), Files: len(s.Files), Simulated: s.Simulated, Digest: run.Digest(s)}
}

// Replay rebuilds a session's result from its spec and its log, and looks at no
// result that the log holds.
func Replay(storedSpec json.RawMessage, entries []run.Entry) (Result, error) {
	if _, err := DecodeSpec(storedSpec); err != nil {
		return Result{}, err
	}
	s, err := Read(entries)
	if err != nil {
		return Result{}, err
	}
	if len(s.Visits) == 0 || s.visit().To != Done {
		return Result{}, errors.New("the log ends before the workflow does")
	}
	return s.Result(), nil
}

// Apply reads one more entry. It passes over types that it does not know.
func (s *State) Apply(e run.Entry) error {
	switch {
	case e.Type == TypeProject:
		return apply(e, func(p workspace.Project) { s.project = p })
	case e.Type == TypeStage:
		return apply(e, s.enter)
	case len(s.Visits) == 0:
		return nil
	}
	switch e.Type {
	case TypeClaim:
		return apply(e, s.claim)
	case TypeReply:
		return apply(e, func(r Reply) { s.visit().Model, s.Simulated = r.Model, s.Simulated || r.Simulated })
	case TypeAssessment:
		return apply(e, s.assessed)
	case TypeResult:
		return apply(e, s.ran)
	case TypeExit:
		return apply(e, s.exit)
	default:
		return nil
	}
}

func apply[T any](e run.Entry, fn func(T)) error {
	v, err := run.Decode[T](e)
	if err == nil {
		fn(v)
	}
	return err
}

// visit is the present one.
func (s *State) visit() *Visit { return &s.Visits[len(s.Visits)-1] }

// claimed is the task that the present visit may write for, or nil.
func (s *State) claimed() *Task {
	if task := s.Tasks.find(s.visit().Task); task != nil && task.Status == TaskClaimed {
		return task
	}
	return nil
}

func (s *State) enter(v Visit) {
	s.Visits, s.seen, s.unread = append(s.Visits, v), map[string]Reading{}, nil
}

// A claim is the record of a visit taking a task.
type claim struct {
	Task  string `json:"task"`
	Title string `json:"title"`
}

func (s *State) claim(c claim) {
	if task := s.Tasks.find(c.Task); task != nil {
		task.Status, s.visit().Task, s.worked = TaskClaimed, c.Task, c.Task
	}
}

func (s *State) assessed(a Assessment) {
	if a.Unread && !slices.Contains(s.unread, a.Path) {
		s.unread = append(s.unread, a.Path)
	}
	key := taskFile{s.visit().Task, a.Path}
	if _, known := s.originals[key]; a.Allowed && a.Tool == FileWrite && !known {
		if s.originals == nil {
			s.originals = map[taskFile]*string{}
		}
		s.originals[key] = a.Original
	}
}

func (s *State) ran(r ToolResult) {
	visit, task := s.visit(), s.claimed()
	if r.Read != nil {
		s.saw(*r.Read)
	}
	if len(r.Tasks) > 0 {
		s.Tasks, visit.Planned = append(s.Tasks, r.Tasks...), true
	}
	if a := r.Artifact; a != nil {
		s.Artifacts = append(slices.DeleteFunc(s.Artifacts, func(old Artifact) bool { return old.Name == a.Name && old.Task == a.Task }), *a)
		visit.Artifact = a.Name
	}
	if task == nil {
		return
	}
	task.Paths = append(task.Paths, r.Granted...)
	if r.Feedback != "" {
		task.Feedback = append(task.Feedback, r.Feedback)
	}
	if f := r.Wrote; f != nil {
		s.Files = append(slices.DeleteFunc(s.Files, func(old File) bool { return old.Path == f.Path }), *f)
		s.seen[f.Path] = Reading{Path: f.Path, SHA256: f.SHA256, Whole: true}
		if !slices.Contains(task.Written, f.Path) {
			task.Written = append(task.Written, f.Path)
		}
	}
}

// saw adds a page to what has been read of a file, if it follows on.
func (s *State) saw(page Reading) {
	sofar := s.seen[page.Path]
	if sofar.SHA256 != page.SHA256 {
		sofar = Reading{Path: page.Path, SHA256: page.SHA256}
	}
	if page.From <= sofar.To {
		sofar.To, sofar.Whole = max(sofar.To, page.To), sofar.Whole || page.Whole
	}
	if s.seen[page.Path] = sofar; sofar.Whole {
		s.unread = slices.DeleteFunc(s.unread, func(path string) bool { return path == page.Path })
	}
}

func (s *State) exit(e Exit) {
	visit := s.visit()
	visit.Exit = e
	s.Simulated = s.Simulated || e.Review != nil && e.Review.Simulated
	s.Tasks.settle(*visit)
}

// settle moves the visit's task on, by how the visit ended.
func (ts Tasks) settle(visit Visit) {
	task := ts.find(visit.Task)
	switch {
	case task == nil || visit.Status != Completed:
	case visit.Review == nil:
		task.Status, task.Summary = TaskDone, visit.Summary
	case visit.Review.Approved:
		task.Status = TaskApproved
	default:
		task.Status, task.Feedback = TaskPending, append(slices.Clip(task.Feedback), visit.Review.feedback())
	}
}
