// Package stack builds the real binaries and runs them as processes. It does
// not import testing, so that a program can use it as well as a test.
package stack

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
)

// Binaries are the paths of the built programs.
type Binaries struct {
	API, Worker, CLI string
}

// Build compiles the programs into dir. The working directory must be inside
// the module.
func Build(ctx context.Context, dir string) (Binaries, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Binaries{}, err
	}
	// Leaving out debug information makes linking quicker.
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", dir+string(filepath.Separator),
		"delibera/cmd/api", "delibera/cmd/worker", "delibera/cmd/delibera")
	if out, err := build.CombinedOutput(); err != nil {
		return Binaries{}, fmt.Errorf("go build: %w\n%s", err, out)
	}
	return Binaries{API: filepath.Join(dir, "api"), Worker: filepath.Join(dir, "worker"), CLI: filepath.Join(dir, "delibera")}, nil
}

// Env is the whole environment of a process: it inherits nothing, so that a
// developer's own settings and keys stay out of reach.
type Env map[string]string

// With returns a copy in which the other's variables win.
func (e Env) With(other Env) Env {
	merged := Env{}
	maps.Copy(merged, e)
	maps.Copy(merged, other)
	return merged
}

// List is the form that [exec.Cmd] takes. It is never nil, which would inherit.
func (e Env) List() []string {
	list := []string{}
	for _, name := range slices.Sorted(maps.Keys(e)) {
		list = append(list, name+"="+e[name])
	}
	return list
}

// StartAPI returns an API node once it listens, and its scheme and host. Unless
// env says otherwise it takes a free loopback port. The log level must let
// info through.
func (b Binaries) StartAPI(ctx context.Context, env Env) (*Process, string, error) {
	p, err := Start(b.API, Env{"DELIBERA_HTTP_ADDR": "127.0.0.1:0"}.With(env))
	if err != nil {
		return nil, "", err
	}
	match, err := p.Await(ctx, `"API listening".*"(http://[^/"]+)`)
	if err != nil {
		p.Kill()
		return nil, "", err
	}
	return p, match[1], nil
}

// StartWorker returns a worker once it has started. The log level must let info
// through.
func (b Binaries) StartWorker(ctx context.Context, env Env) (*Process, error) {
	p, err := Start(b.Worker, env)
	if err != nil {
		return nil, err
	}
	if _, err := p.Await(ctx, `"worker started"`); err != nil {
		p.Kill()
		return nil, err
	}
	return p, nil
}
