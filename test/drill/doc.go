// Package drill holds the tests behind docs/operations.md: the cookbook's, and,
// under the build tag drill, one that runs the real binaries through crashes,
// pauses and a failing network and then counts what was lost or paid for twice.
package drill
