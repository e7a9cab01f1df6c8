package workflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"delibera/internal/engine/workspace"
	"delibera/internal/queue/run"
)

// A State is what a session's log adds up to. The engine, the API and a replay all see a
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
	visitFiles
}

// visitFiles is what the present visit has read and written.
type visitFiles struct {
	// pages has what each call showed of a file, if anything. seen has the pages
	// that were in the model's last prompt, and the files that it has written since.
	pages []Reading
	seen  map[string]Reading
	// unread are the files that it tried to overwrite before it had seen them.
	unread []string
	// wrote says that some write succeeded. lost is the last write, if that one did not.
	wrote bool
	lost  *Assessment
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
	// Summary is the model's final message, or why the stage did not complete.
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

// NewState returns the state of an empty log. Its lists are empty, and not null, in JSON.
//
// No exported field depends on an unexported one. So a reader may decode a state's JSON into a new
// one, apply the later entries, and get the same JSON as from the whole log.
func NewState() *State {
	return &State{
		Visits: []Visit{}, Tasks: Tasks{}, Artifacts: []Artifact{}, Files: []File{},
		visitFiles: visitFiles{seen: map[string]Reading{}},
	}
}

// Read turns a log into a state. It calls no model and touches no file.
func Read(entries []run.Entry) (*State, error) {
	s := NewState()
	for _, e := range entries {
		if err := s.Apply(e); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Result sums up the session so far.
func (s *State) Result() Result {
	return Result{Tasks: len(s.Tasks), Files: len(s.Files), Simulated: s.Simulated, Gaps: s.Tasks.gaps(), Digest: run.Digest(s)}
}

// conclude is the result of a session that has come to [Done]. Only a graph that
// does no more than plan may leave tasks unfinished.
func (s *State) conclude(g Graph) (Result, error) {
	works := slices.ContainsFunc(g.Stages, func(stage Stage) bool { return stage.ClaimTask })
	if left := s.Tasks.unfinished(); works && len(left) > 0 {
		return Result{}, fmt.Errorf("transition %s led to done with these tasks unfinished: %s", s.visit().Transition, strings.Join(left, ", "))
	}
	return s.Result(), nil
}

// Replay rebuilds a session's result from its spec and its log, and looks at no
// result that the log holds.
func Replay(storedSpec json.RawMessage, entries []run.Entry) (Result, error) {
	spec, err := DecodeSpec(storedSpec)
	if err != nil {
		return Result{}, err
	}
	s, err := Read(entries)
	if err != nil {
		return Result{}, err
	}
	if len(s.Visits) == 0 || s.visit().To != Done {
		return Result{}, errors.New("the log ends before the workflow does")
	}
	return s.conclude(spec.Graph)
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

func (s *State) foldProject(p workspace.Project) { s.project = p }

func (s *State) foldStage(v Visit) {
	s.Visits, s.visitFiles = append(s.Visits, v), visitFiles{seen: map[string]Reading{}}
}

// A claim is the record of a visit taking a task.
type claim struct {
	Task  string `json:"task"`
	Title string `json:"title"`
}

func (s *State) foldClaim(c claim) {
	if task := s.Tasks.find(c.Task); task != nil {
		task.Status, s.visit().Task, s.worked = TaskClaimed, c.Task, c.Task
	}
}

func (s *State) foldReply(r Reply) {
	s.visit().Model, s.Simulated = r.Model, s.Simulated || r.Simulated
	clear(s.seen)
	for _, page := range s.pages[min(r.Dropped, len(s.pages)):] {
		s.saw(page)
	}
}

// foldAssessment counts a write as lost until its result says that it succeeded.
func (s *State) foldAssessment(a Assessment) {
	task := s.claimed()
	if a.Tool != FileWrite || task == nil {
		return
	}
	s.lost = &a
	if a.Path != "" {
		task.Unwritten = with(task.Unwritten, a.Path)
	}
	if a.Unread {
		s.unread = with(s.unread, a.Path)
	}
	key := taskFile{task.ID, a.Path}
	if _, known := s.originals[key]; a.Allowed && !known {
		if s.originals == nil {
			s.originals = map[taskFile]*string{}
		}
		s.originals[key] = a.Original
	}
}

func with(paths []string, path string) []string {
	if slices.Contains(paths, path) {
		return paths
	}
	return append(paths, path)
}

// without makes a new list, since an [opening] may share the old one.
func without(paths []string, path string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return p == path })
}

func (s *State) foldResult(r ToolResult) {
	visit, task := s.visit(), s.claimed()
	s.pages = append(s.pages, r.page())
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
		s.seen[f.Path], s.wrote, s.lost = r.page(), true, nil
		task.Written, task.Unwritten = with(task.Written, f.Path), without(task.Unwritten, f.Path)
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
	s.seen[page.Path] = sofar
	if sofar.Whole {
		s.unread = without(s.unread, page.Path)
	}
}

func (s *State) foldExit(e Exit) {
	visit := s.visit()
	visit.Exit = e
	s.Simulated = s.Simulated || e.Review != nil && e.Review.Simulated
	s.Tasks.settle(*visit)
}
