// Package version names this build. It imports nothing of this module.
package version

import (
	"cmp"
	"runtime/debug"
)

// release is set by `make dist`, through the linker.
var release string

// String is the release, or else what the Go tool recorded of the checkout.
func String() string {
	var recorded string
	if info, ok := debug.ReadBuildInfo(); ok {
		recorded = info.Main.Version
	}
	return cmp.Or(release, recorded, "(devel)")
}
