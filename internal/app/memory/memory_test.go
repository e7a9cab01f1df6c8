package memory

import (
	"errors"
	"math"
	"runtime/debug"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/stretchr/testify/assert"
)

func TestTheLimitComesFromGOMEMLIMITOrTheContainerOrIsAssumed(t *testing.T) {
	const none = math.MaxInt64
	failing := func(err error) memlimit.Provider { return func() (uint64, error) { return 0, err } }
	unlimited, large := failing(memlimit.ErrNoLimit), memlimit.Limit(64<<30)
	for name, tc := range map[string]struct {
		variable           string
		container, machine memlimit.Provider
		before, after      int64
		want               Limit
		fails              bool
	}{
		"a container":            {"", memlimit.Limit(1000 << 20), large, none, 900 << 20, 900 << 20, false},
		"GOMEMLIMIT":             {"3GiB", memlimit.Limit(1000 << 20), large, 3 << 30, 3 << 30, 3 << 30, false},
		"GOMEMLIMIT=off":         {"off", memlimit.Limit(1000 << 20), large, none, none, Assumed, false},
		"no container":           {"", unlimited, large, none, none, Assumed, false},
		"a small machine":        {"", unlimited, memlimit.Limit(1 << 30), none, none, 512 << 20, false},
		"a system of no cgroups": {"", failing(memlimit.ErrCgroupsNotSupported), unlimited, none, none, Assumed, false},
		"an unreadable cgroup":   {"", failing(errors.New("permission denied")), large, none, none, Assumed, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GOMEMLIMIT", tc.variable)
			defer debug.SetMemoryLimit(debug.SetMemoryLimit(tc.before))

			limit, err := adopt(tc.container, tc.machine)

			assert.Equal(t, tc.fails, err != nil, "%v", err)
			assert.Equal(t, tc.want, limit)
			assert.Equal(t, tc.after, debug.SetMemoryLimit(-1))
		})
	}
}
