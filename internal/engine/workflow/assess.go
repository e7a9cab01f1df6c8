package workflow

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"delibera/internal/engine/council"
	"delibera/internal/engine/schema"
	"delibera/internal/engine/workspace"
	"delibera/internal/llm"
)

// An Assessment is whether a call may run. It is in the log before the call is.
type Assessment struct {
	Tool ToolName `json:"tool"`
	Path string   `json:"path,omitempty"`
	// Salvaged marks a call that the model wrote as text, or that had to be mended.
	Salvaged bool   `json:"salvaged,omitzero"`
	Allowed  bool   `json:"allowed"`
	Reason   string `json:"reason,omitempty"`
	// Malformed marks a refusal for the form of the call, and not for what it asks.
	Malformed bool `json:"malformed,omitzero"`
	// Unread marks a refusal to overwrite a file that had not been read.
	Unread bool `json:"unread,omitzero"`
	// Original is the file that a task's first write to it replaces.
	Original *string `json:"original,omitempty"`
}

func (s *session) assess(stage Stage, call llm.ToolCall) Assessment {
	a := Assessment{Tool: ToolName(call.Name), Salvaged: call.Salvaged}
	if a.Tool == FileWrite && s.state.claimed() == nil {
		a.Reason = "this stage has claimed no task, so it is read-only"
		return a
	}
	args, err := parseCall(stage, call)
	a.Malformed = err != nil
	if err == nil {
		err = s.permit(&a, args)
	}
	a.Allowed = err == nil
	if err != nil {
		a.Reason = err.Error()
	}
	return a
}

// parseCall checks a call against the tool that was offered under its name.
func parseCall(stage Stage, call llm.ToolCall) (args arguments, err error) {
	i := slices.Index(stage.Tools, ToolName(call.Name))
	if i < 0 {
		return args, fmt.Errorf("this stage has no tool %.60q; it has %s", call.Name, cmp.Or(council.Join(stage.Tools), "none"))
	}
	if call.Fault != "" {
		return args, errors.New(call.Fault)
	}
	shape, err := schema.Compile(toolsOf(stage)[i].Schema)
	if err == nil {
		err = shape.Validate(call.Arguments)
	}
	if err == nil && stage.Tools[i] != EmitArtifact {
		err = json.Unmarshal(call.Arguments, &args)
	}
	if err != nil {
		return args, fmt.Errorf("the arguments do not fit the tool's schema: %w. Mend that, and send the whole call again", err)
	}
	return args, nil
}

func (s *session) permit(a *Assessment, args arguments) (err error) {
	switch a.Tool {
	case FileRead, FileList:
		a.Path, err = workspace.Clean(cmp.Or(args.Path, "."))
		if err == nil {
			err = s.permitRead(a.Path)
		}
	case FileWrite:
		if strings.HasSuffix(args.Path, "/") {
			return errors.New("that is the path of a folder. Write a file in it, and the folder is made")
		}
		a.Path, err = workspace.Clean(args.Path)
		if err == nil {
			err = s.permitWrite(a, args.Content)
		}
	case ProposeScope:
		_, err = s.proposal(args.Paths)
	}
	return err
}

// permitRead keeps models out of .git, whose config may hold a remote's password.
func (s *session) permitRead(path string) error {
	if slices.Contains(strings.Split(strings.ToLower(path), "/"), ".git") {
		return errors.New(".git cannot be read")
	}
	return s.folder.CheckDirect(path)
}

func (s *session) permitWrite(a *Assessment, content string) error {
	task := s.state.claimed()
	switch {
	case s.state.project.Forbids(a.Path):
		return fmt.Errorf("%s is protected, and can never be written", a.Path)
	case !task.Paths.Covers(a.Path):
		return fmt.Errorf("%s is outside the paths of task %s, which are %s. Stay within them, or ask with propose_scope if you have it",
			a.Path, task.ID, strings.Join(task.Paths, ", "))
	case len(s.state.unread) > 0:
		return fmt.Errorf("this stage is read-only until you have read %s to the end with file_read", strings.Join(s.state.unread, " and "))
	case len(content) > workspace.MaxFileBytes || strings.Contains(content, "\x00"):
		return fmt.Errorf("a file is text of at most %d MiB", workspace.MaxFileBytes>>20)
	}
	if err := s.folder.CheckDirect(a.Path); err != nil {
		return err
	}
	present, err := s.folder.Read(a.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if seen := s.state.seen[a.Path]; !seen.Whole || seen.SHA256 != hash(present) {
		a.Unread = true
		return fmt.Errorf("%s exists, and you have not read all of it as it is now, or that has left your window. "+
			"This stage is read-only until you have, with file_read, and seen the result", a.Path)
	}
	if _, known := s.state.originals[taskFile{task.ID, a.Path}]; !known {
		a.Original = &present
	}
	return nil
}

// proposal is the paths that a person would be asked about.
func (s *session) proposal(paths []string) (workspace.Scope, error) {
	task := s.state.claimed() // a graph offers the tool only to a stage that claims
	scope, err := workspace.ParseScope(paths)
	if i := slices.IndexFunc(scope, s.state.project.Forbids); i >= 0 {
		return nil, fmt.Errorf("%s is protected, and nobody can allow it", scope[i])
	}
	// A pattern can match one that is wider, as a/* does a/**.
	has := func(path string) bool {
		return slices.Contains(task.Paths, path) || !strings.ContainsAny(path, "*?[{") && task.Paths.Covers(path)
	}
	if scope = slices.DeleteFunc(scope, has); err == nil && len(scope) == 0 {
		return nil, errors.New("your task already has those paths")
	}
	return scope, err
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
