// Package workspace is the folder in which a workflow session works. Every file
// is reached through [os.Root], so no path or link leads out of it. Of this module
// it imports only queue/run and text.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"delibera/internal/queue/run"
	"delibera/internal/text/textfile"
)

// CheckNames reports whether a tenant and its workspace can name folders. Each is
// one folder and never a path, so that no two workspaces overlap.
func CheckNames(tenant run.Tenant, name string) error {
	if err := checkName(string(tenant)); err != nil {
		return fmt.Errorf("this tenant can have no workspaces: %w", err)
	}
	return checkName(name)
}

func checkName(name string) error {
	const maxBytes = 128
	if name == "" || len(name) > maxBytes || name[0] == '.' || !filepath.IsLocal(name) ||
		strings.ContainsAny(name, `/\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("%.60q is not the name of one folder: use up to %d characters, with no slash and no dot first", name, maxBytes)
	}
	return nil
}

// A Workspace is an open folder. Its errors name no path outside it, because
// models and tenants read them.
type Workspace struct {
	root *os.Root
	// lockPath is beside the tenants' folders, where no session can reach it.
	lockPath string
}

// Open opens the folder dir/tenant/name.
func Open(dir string, tenant run.Tenant, name string) (*Workspace, error) {
	if err := CheckNames(tenant, name); err != nil {
		return nil, err
	}
	missing := fmt.Errorf("there is no workspace %q: make the folder %s/%s in DELIBERA_WORKSPACE_ROOT, where every worker can reach it", name, tenant, name)
	home, err := os.OpenRoot(filepath.Join(dir, string(tenant)))
	if err != nil {
		return nil, missing
	}
	defer home.Close()
	// A link would give one folder two names, and so two sessions at once.
	if info, err := home.Lstat(name); err != nil || !info.IsDir() {
		return nil, missing
	}
	root, err := home.OpenRoot(name)
	if err != nil {
		return nil, missing
	}
	return &Workspace{root: root, lockPath: filepath.Join(dir, ".locks", string(tenant), name)}, nil
}

// Close closes the folder.
func (w *Workspace) Close() error { return w.root.Close() }

// A Project is a workspace's own settings, in .delibera/project.toml.
type Project struct {
	// Notes go into every prompt.
	Notes string `json:"notes,omitempty" toml:"notes"`
	// Protected are never written, whatever a task or a person allows.
	Protected Scope `json:"protected,omitempty" toml:"protected"`
}

// Project reads the workspace's settings, which are optional.
func (w *Workspace) Project() (Project, error) {
	const name = ".delibera/project.toml"
	project, err := textfile.ReadTOML[Project](w.root.FS(), name)
	if errors.Is(err, fs.ErrNotExist) {
		return Project{}, nil
	}
	if err != nil {
		return project, err
	}
	for i, pattern := range project.Protected {
		// As in .gitignore, a slash first means the top of the workspace.
		project.Protected[i] = strings.TrimPrefix(strings.TrimSpace(pattern), "/")
	}
	project.Protected, err = ParseScope(project.Protected)
	if err != nil {
		return project, fmt.Errorf("%s: protected: %w", name, err)
	}
	return project, nil
}

// Forbids reports whether a path may never be written. It ignores letter case,
// as some file systems do, and a pattern with no slash applies in every folder.
func (p Project) Forbids(path string) bool {
	for _, pattern := range append(Scope{".git", ".delibera"}, p.Protected...) {
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		if (Scope{strings.ToLower(pattern)}).Covers(strings.ToLower(path)) {
			return true
		}
	}
	return false
}

// A Scope is files, folders and patterns such as "docs/**/*.md".
type Scope []string

// ParseScope cleans each of the paths or patterns.
func ParseScope(patterns []string) (Scope, error) {
	scope := make(Scope, len(patterns))
	for i, pattern := range patterns {
		var err error
		scope[i], err = Clean(pattern)
		if err != nil {
			return nil, err
		}
		if !doublestar.ValidatePattern(scope[i]) || strings.ContainsAny(scope[i], "{}") && strings.Count(scope[i], ",") > 8 {
			return nil, fmt.Errorf("%.100q is not a path, or a simple pattern such as docs/**/*.md", pattern)
		}
	}
	return scope, nil
}

// Covers reports whether a clean path is in the scope, or under a folder that is.
func (s Scope) Covers(path string) bool {
	for _, pattern := range s {
		// A real name may look like a pattern, as app/[id]/page.tsx does.
		if pattern == "." || pattern == path || strings.HasPrefix(path, pattern+"/") ||
			doublestar.MatchUnvalidated(pattern, path) || doublestar.MatchUnvalidated(pattern+"/**", path) {
			return true
		}
	}
	return false
}
