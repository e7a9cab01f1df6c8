package roster

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"delibera/internal/llm"
	"delibera/internal/text/textfile"
	"delibera/internal/text/yamlfile"
)

// A document is a providers file as it is written. A pointer tells a value that
// was left out from a zero.
type document struct {
	Providers []providerEntry `yaml:"providers"`
	Seats     []seatEntry     `yaml:"seats"`
}

type providerEntry struct {
	Name              string            `yaml:"name"`
	Type              string            `yaml:"type"`
	URL               string            `yaml:"url"`
	APIKeyEnv         string            `yaml:"apiKeyEnv"`
	Concurrency       *float64          `yaml:"concurrency"`
	RequestsPerMinute *float64          `yaml:"requestsPerMinute"`
	TokensPerMinute   *float64          `yaml:"tokensPerMinute"`
	Headers           map[string]string `yaml:"headers"`
	Models            []modelEntry      `yaml:"models"`
}

type modelEntry struct {
	Name            string      `yaml:"name"`
	ContextTokens   *float64    `yaml:"contextTokens"`
	MaxOutputTokens *float64    `yaml:"maxOutputTokens"`
	Effort          string      `yaml:"effort"`
	Tools           *float64    `yaml:"tools"`
	Price           *priceEntry `yaml:"price"`
	Fallback        string      `yaml:"fallback"`
}

type priceEntry struct {
	Input       *float64 `yaml:"input"`
	Output      *float64 `yaml:"output"`
	CachedInput *float64 `yaml:"cachedInput"`
	CacheWrite  *float64 `yaml:"cacheWrite"`
}

type seatEntry struct {
	Template string `yaml:"template"`
	Role     string `yaml:"role"`
	Provider string `yaml:"provider"`
	Model    string `yaml:"model"`
}

// A loader builds a roster from a file, and gathers every flaw on the way.
type loader struct {
	Roster
	*textfile.Checker
	fallbacks []fallback // one for each of the roster's models
}

// A fallback is a reference that cannot be followed until every model is read.
type fallback struct{ field, name string }

func load(path string) (*Roster, error) {
	doc, checker, err := yamlfile.Read[document](os.DirFS(filepath.Dir(path)), filepath.Base(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no file %s", path)
	}
	if err != nil {
		return nil, err
	}
	l := &loader{Checker: checker}
	l.Require("providers", len(doc.Providers) > 0, "list at least one provider")
	for i, entry := range doc.Providers {
		l.addProvider(fmt.Sprintf("providers[%d]", i), entry)
	}
	// A reference to an entry with a flaw would only repeat that flaw.
	if l.Err() == nil {
		l.linkFallbacks()
		for i, entry := range doc.Seats {
			l.addSeat(fmt.Sprintf("seats[%d]", i), entry)
		}
	}
	if err := l.Err(); err != nil {
		return nil, err
	}
	return &l.Roster, nil
}

func (l *loader) linkFallbacks() {
	for i, ref := range l.fallbacks {
		if ref.name == "" {
			continue
		}
		target, err := l.find("", ref.name)
		if !l.Check(ref.field, err) {
			continue
		}
		provider := l.providers[slices.IndexFunc(l.providers, func(p Provider) bool { return p.Name == target.Provider })]
		if !l.Require(ref.field, !provider.Type.Spec().Simulated,
			"a simulated model cannot be a fallback: an outage would end in a made-up verdict") {
			continue
		}
		model := &l.models[i]
		model.Fallback = &l.models[slices.IndexFunc(l.models, func(m llm.Model) bool { return m.String() == target.String() })]
		if loop := cycle(model); !l.Require(ref.field, loop == nil, "the fallbacks go in a circle: %s", strings.Join(loop, " -> ")) {
			model.Fallback = nil
		}
	}
}

// cycle returns the chain of fallbacks from a model back to itself, or nil. The walk
// always ends, because a link that closes a cycle is removed at once.
func cycle(start *llm.Model) []string {
	path := []string{start.String()}
	for m := start.Fallback; m != nil; m = m.Fallback {
		if path = append(path, m.String()); m == start {
			return path
		}
	}
	return nil
}
