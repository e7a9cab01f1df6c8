//go:build !linux

package ingest

// confine leaves memory to [watch], for want of a limit that the kernel enforces.
func confine() {}
