// Package debate is the engine: it takes a council through its rounds to a
// verdict, recording each step in a run's journal, and reads a log back as a
// transcript. It imports no store and no transport.
package debate

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math/rand/v2"

	"github.com/goccy/go-yaml"

	"delibera/internal/council"
	"delibera/internal/evidence"
	"delibera/internal/llm"
	"delibera/internal/run"
)

// Kind is the kind of run that this package handles.
const Kind run.Kind = "debate"

// Version numbers the meaning of a spec and its log. A worker leaves a run with
// a higher version to a newer worker.
const Version = 1

// A Spec is everything that decides how a debate goes. It is frozen at enqueue,
// so that a change of settings or templates never alters a run in flight.
type Spec struct {
	Engine   int                 `json:"engine"`
	Question string              `json:"question"`
	Input    []evidence.Document `json:"input,omitempty"`

	Council council.Council `json:"council"`
	// Models has an entry for each seat, and for the chairman if there is one.
	Models map[council.Role]llm.Model `json:"models"`
	// Requested are the models that the caller named, kept for a retry.
	Requested map[council.Role]ModelChoice `json:"requested,omitempty"`

	Strategy    council.Strategy `json:"strategy"`
	Phases      []Phase          `json:"phases"`
	Rounds      int              `json:"rounds"`
	Temperature float64          `json:"temperature"`
	Seed        int64            `json:"seed"`
}

// A ModelChoice names a configured provider, a model, or both.
type ModelChoice struct {
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`
}

// DecodeSpec reads a stored spec. Its error may be [run.ErrTooNew].
func DecodeSpec(data json.RawMessage) (Spec, error) {
	var spec Spec
	err := json.Unmarshal(data, &spec)
	// A later version may not decode at all, so the number is looked at first.
	if spec.Engine > Version {
		return Spec{}, fmt.Errorf("%w: it needs engine version %d, and this is %d", run.ErrTooNew, spec.Engine, Version)
	}
	if err != nil {
		return Spec{}, fmt.Errorf("decode spec: %w", err)
	}
	return spec, nil
}

// A Phase is what members are asked to do in a round.
type Phase struct {
	Name string `json:"name" yaml:"name"`
	Task string `json:"task" yaml:"task"`
}

//go:embed prompts/strategies.yaml
var strategiesYAML []byte

// Strategies returns the phases of each strategy.
func Strategies() (map[council.Strategy][]Phase, error) {
	var strategies map[council.Strategy][]Phase
	if err := yaml.UnmarshalWithOptions(strategiesYAML, &strategies, yaml.Strict()); err != nil {
		return nil, fmt.Errorf("read strategies: %w", err)
	}
	return strategies, nil
}

// phase is that of a round. Rounds past the list repeat its last two.
func (s Spec) phase(round int) Phase {
	if beyond := round - len(s.Phases); beyond > 0 {
		return s.Phases[len(s.Phases)-1-beyond%2]
	}
	return s.Phases[round-1]
}

// open reports whether the council writes an answer instead of picking an outcome.
func (s Spec) open() bool { return len(s.Council.Outcomes) == 0 }

// random is the source of all chance in a step: the same on every worker.
func (s Spec) random(step run.Step) *rand.Rand {
	h := fnv.New64a()
	_, _ = h.Write([]byte(step))
	return rand.New(rand.NewPCG(uint64(s.Seed), h.Sum64()))
}
