package workflow

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"delibera/internal/engine/council"
	"delibera/internal/engine/schema"
	"delibera/internal/text/textfile"
)

// Defaults and limits of a graph.
const (
	defaultVisits, maxVisits = 3, 100
	defaultTurns, maxTurns   = 20, 200
	maxStages                = 50
)

//go:embed builtin
var builtin embed.FS

// A Catalog is the workflows that can be asked for, by id.
type Catalog map[string]Graph

// Builtin loads the workflows that ship with the product.
func Builtin() (Catalog, error) {
	folder, err := fs.Sub(builtin, "builtin")
	if err != nil {
		return nil, err
	}
	return Load(folder)
}

// Load reads each .toml file at the top of the folder as one workflow. Its error
// names the faults of every file.
func Load(folder fs.FS) (Catalog, error) {
	catalog := Catalog{}
	return catalog, textfile.Each(folder, []string{".toml"}, func(name string) error {
		graph, err := textfile.ReadTOML[Graph](folder, name)
		if err != nil {
			return err
		}
		l := loader{Checker: textfile.Checker{Name: name}, folder: folder}
		l.graph(&graph)
		_, taken := catalog[graph.ID]
		l.Require("id", !taken, "%q is taken by another file", graph.ID)
		catalog[graph.ID] = graph
		return l.Err()
	})
}

// IDs lists the workflows in order.
func (c Catalog) IDs() []string { return slices.Sorted(maps.Keys(c)) }

// A loader checks one file's graph, and reads in the files that it names.
type loader struct {
	textfile.Checker
	folder fs.FS
}

// validName keeps a name safe in a step, a path and a prompt.
var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

func name[T ~string](l *loader, field string, text T) T {
	lower := strings.ToLower(strings.TrimSpace(string(text)))
	l.Require(field, validName.MatchString(lower), "give 1 to 64 letters, digits, hyphens or underscores, not %.70q", text)
	return T(lower)
}

func (l *loader) graph(g *Graph) {
	g.ID = name(l, "id", g.ID)
	l.Require("token_budget", g.TokenBudget > 0, "a workflow needs a budget above 0")
	l.Require("stages", len(g.Stages) > 0 && len(g.Stages) <= maxStages, "give 1 to %d", maxStages)
	if len(g.Stages) == 0 {
		return
	}
	places := []StageID{Done, Failed}
	for i := range g.Stages {
		stage := &g.Stages[i]
		stage.ID = name(l, fmt.Sprintf("stages[%d].id", i), stage.ID)
		l.Require("stage "+string(stage.ID), !slices.Contains(places, stage.ID), "the id is taken")
		places = append(places, stage.ID)
		l.stage(stage)
	}
	var err error
	g.Start, err = council.Match(string(cmp.Or(g.Start, g.Stages[0].ID)), places[2:]...)
	l.Check("start", err)
	for i := range g.Transitions {
		l.transition(g, i, places)
	}
	if l.Err() == nil {
		l.paths(*g)
	}
}

func (l *loader) stage(s *Stage) {
	at := "stage " + string(s.ID)
	s.MaxVisits, s.MaxTurns = cmp.Or(s.MaxVisits, defaultVisits), cmp.Or(s.MaxTurns, defaultTurns)
	l.Require(at, s.MaxVisits > 0 && s.MaxVisits <= maxVisits, "max_visits is from 1 to %d", maxVisits)
	l.Require(at, s.MaxTurns > 0 && s.MaxTurns <= maxTurns, "max_turns is from 1 to %d", maxTurns)
	for i, tool := range s.Tools {
		var err error
		s.Tools[i], err = council.Match(string(tool), toolNames()...)
		l.Check(at+": tools", err)
		// Vendors refuse a request that offers a tool twice.
		l.Require(at+": tools", err != nil || !slices.Contains(s.Tools[:i], s.Tools[i]), "%s is named twice", s.Tools[i])
	}
	if s.Council != "" {
		l.Require(at, s.Review && s.PromptFile == "" && len(s.Tools) == 0, "a council needs review = true, and takes no prompt and no tools")
	} else {
		s.Prompt = strings.TrimSpace(string(l.read(at+": prompt", s.PromptFile)))
	}
	switch {
	case s.Review:
		l.Require(at, s.Artifact == "" && s.SchemaFile == "" && !s.ClaimTask && !s.RequireTasks,
			"a review has an artifact of its own, and cannot claim or decompose tasks")
		s.Artifact, s.Schema = reviewArtifact, reviewSchema()
	case s.Artifact != "" || s.SchemaFile != "":
		s.Artifact = name(l, at+": artifact", s.Artifact)
		s.Schema = l.read(at+": schema", s.SchemaFile)
		if s.Schema != nil {
			l.Check(at+": schema", schema.CheckObject(s.Schema))
		}
	}
	has := func(tool ToolName) bool { return slices.Contains(s.Tools, tool) }
	l.Require(at, s.Council != "" || has(EmitArtifact) == (s.Artifact != ""), "emit_artifact goes together with an artifact or a review")
	l.Require(at, !s.RequireTasks || has(TaskDecompose), "require_task_decompose needs the tool task_decompose")
	l.Require(at, s.ClaimTask || !has(ProposeScope), "propose_scope needs claimTask")
}

func (l *loader) read(field, file string) []byte {
	if !l.Require(field, file != "", "name a file") {
		return nil
	}
	text, err := textfile.Read(l.folder, path.Clean(strings.ReplaceAll(file, `\`, "/")))
	l.Check(field, err)
	l.Require(field, err != nil || len(bytes.TrimSpace(text)) > 0, "the file is empty")
	return text
}

func (l *loader) transition(g *Graph, i int, places []StageID) {
	t := &g.Transitions[i]
	t.Name = name(l, fmt.Sprintf("transitions[%d].name", i), t.Name)
	at := "transition " + t.Name
	var errs [3]error
	t.From, errs[0] = council.Match(string(t.From), places[2:]...)
	t.To, errs[1] = council.Match(string(t.To), places...)
	t.When, errs[2] = council.Match(string(t.When), predicates()...)
	for i, field := range []string{"from", "to", "when"} {
		l.Check(at+": "+field, errs[i])
	}
	l.Require(at, !slices.ContainsFunc(g.Transitions[:i], func(other Transition) bool { return other.Name == t.Name }), "the name is taken")
	if from, ok := g.stage(t.From); ok {
		l.Require(at, t.When != ArtifactValidated || from.Artifact != "", "%s has no artifact", from.ID)
		l.Require(at, t.When != ReviewApproved && t.When != ReviewRejected || from.Review, "%s is not a review", from.ID)
		l.Require(at, t.To != Done || t.When != StageBlocked && t.When != ScopeRejected, "a stage that did not complete cannot lead to done")
	}
}

// paths checks that every stage can be reached, and can reach the end.
func (l *loader) paths(g Graph) {
	for _, s := range g.Stages {
		l.Require("stage "+string(s.ID), g.leads(g.Start, s.ID), "no transition leads to it from the start")
		l.Require("stage "+string(s.ID), g.leads(s.ID, Done), "no transition leads from it to done")
	}
}

func (g Graph) leads(from, to StageID) bool {
	reached := []StageID{from}
	for i := 0; i < len(reached); i++ {
		for _, t := range g.Transitions {
			if t.From == reached[i] && !slices.Contains(reached, t.To) {
				reached = append(reached, t.To)
			}
		}
	}
	return slices.Contains(reached, to)
}
