package workflow

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"delibera/internal/engine/workspace"
)

// maxTasks is for a whole session. With the limit on visits it bounds every loop.
const maxTasks = 100

// A TaskStatus is where a task stands.
type TaskStatus string

// The statuses of a task. A review that rejects a task makes it pending again.
const (
	TaskPending  TaskStatus = "pending"
	TaskClaimed  TaskStatus = "claimed"
	TaskDone     TaskStatus = "done"
	TaskApproved TaskStatus = "approved"
)

// A Task is one piece of the work, with the paths that it may write.
type Task struct {
	ID          string          `json:"id"`
	Title       string          `json:"title"`
	Description string          `json:"description,omitempty"`
	DependsOn   []string        `json:"dependsOn,omitempty"`
	Paths       workspace.Scope `json:"affectedPaths"`
	Status      TaskStatus      `json:"status"`

	// Summary is the final message of the stage that worked on it.
	Summary string `json:"summary,omitempty"`
	// Feedback is what a reviewer, or a person at a gate, has said of it.
	Feedback []string `json:"feedback,omitempty"`
	// Written are the files that it changed.
	Written []string `json:"written,omitempty"`
	// Unwritten are the files whose last write was denied, or failed.
	Unwritten []string `json:"unwritten,omitempty"`
}

// Tasks are a session's, in the order that they were planned.
type Tasks []Task

func (ts Tasks) find(id string) *Task {
	if i := slices.IndexFunc(ts, func(t Task) bool { return t.ID == id }); i >= 0 {
		return &ts[i]
	}
	return nil
}

func (t Task) finished() bool { return t.Status == TaskDone || t.Status == TaskApproved }

// next is the task to claim: one already begun, or else the first whose
// dependencies are finished. It is nil if there is none.
func (ts Tasks) next() *Task {
	var first *Task
	for i, t := range ts {
		if t.finished() || slices.ContainsFunc(t.DependsOn, func(id string) bool { return !ts.find(id).finished() }) {
			continue
		}
		if t.Status == TaskClaimed || len(t.Feedback) > 0 {
			return &ts[i]
		}
		if first == nil {
			first = &ts[i]
		}
	}
	return first
}

func (ts Tasks) drained() bool { return len(ts) > 0 && len(ts.unfinished()) == 0 }

func (ts Tasks) unfinished() (ids []string) {
	for _, t := range ts {
		if !t.finished() {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

// gaps are where finished tasks may have done less than they set out to.
func (ts Tasks) gaps() (gaps []string) {
	for _, t := range ts {
		switch {
		case !t.finished():
		case len(t.Unwritten) > 0:
			gaps = append(gaps, fmt.Sprintf("task %s tried to write %s, and did not", t.ID, strings.Join(t.Unwritten, ", ")))
		case len(t.Written) == 0:
			gaps = append(gaps, fmt.Sprintf("task %s wrote no file", t.ID))
		}
	}
	return gaps
}

type plannedTask struct {
	ID          string   `json:"id"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	DependsOn   []string `json:"depends_on"`
	Paths       []string `json:"affected_paths"`
}

// plan checks the tasks that a model would add. Its errors are for that model.
func (ts Tasks) plan(planned []plannedTask) (Tasks, error) {
	if len(ts)+len(planned) > maxTasks {
		return nil, fmt.Errorf("a session has at most %d tasks: make fewer, larger ones", maxTasks)
	}
	all := slices.Clone(ts)
	for _, p := range planned {
		task := Task{ID: strings.TrimSpace(p.ID), Title: strings.TrimSpace(p.Title), Description: strings.TrimSpace(p.Description), Status: TaskPending}
		if task.ID == "" || all.find(task.ID) != nil {
			return nil, fmt.Errorf("the id %q is empty or taken: give each task one of its own", task.ID)
		}
		// Prompts, gates and errors show an id as it is.
		if strings.ContainsFunc(task.ID, func(r rune) bool { return !unicode.IsPrint(r) }) {
			return nil, fmt.Errorf("the id %q is not plain text on one line: use one such as t1", task.ID)
		}
		for _, id := range p.DependsOn {
			task.DependsOn = append(task.DependsOn, strings.TrimSpace(id))
		}
		var err error
		task.Paths, err = workspace.ParseScope(p.Paths)
		if err != nil {
			return nil, fmt.Errorf("task %q: affected_paths: %w", task.ID, err)
		}
		all = append(all, task)
	}
	return all[len(ts):], all.checkOrder()
}

// checkOrder refuses dependencies that no order of work could meet.
func (ts Tasks) checkOrder() error {
	for _, t := range ts {
		for _, id := range t.DependsOn {
			if ts.find(id) == nil {
				return fmt.Errorf("task %q depends on %.64q, which is not the id of a task", t.ID, id)
			}
		}
	}
	trial := slices.Clone(ts)
	for next := trial.next(); next != nil; next = trial.next() {
		next.Status = TaskDone
	}
	if stuck := trial.unfinished(); len(stuck) > 0 {
		return errors.New("the dependencies have a cycle, so these tasks could never start: " + strings.Join(stuck, ", ") + ". Remove a dependency")
	}
	return nil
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
