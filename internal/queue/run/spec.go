package run

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
)

// DecodeSpec reads a stored spec, which says what version of its engine it needs.
// If that is above version, the error is [ErrTooNew].
func DecodeSpec[T interface{ EngineVersion() int }](data json.RawMessage, version int) (T, error) {
	var spec T
	err := json.Unmarshal(data, &spec)
	// A later version may not decode at all, so the number is looked at first.
	if needs := spec.EngineVersion(); needs > version {
		return spec, fmt.Errorf("%w: it needs engine version %d, and this is %d", ErrTooNew, needs, version)
	}
	if err != nil {
		return spec, fmt.Errorf("decode spec: %w", err)
	}
	return spec, nil
}

// Random returns the random numbers of a step. They depend only on the seed and the
// step, so every worker draws the same ones.
func Random(seed int64, step Step) *rand.Rand {
	h := fnv.New64a()
	_, _ = h.Write([]byte(step))
	return rand.New(rand.NewPCG(uint64(seed), h.Sum64()))
}
