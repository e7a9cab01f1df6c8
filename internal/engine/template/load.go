package template

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"delibera/internal/engine/council"
	"delibera/internal/text/yamlfile"
)

// Load reads each .yaml and .yml file at the top of the folder as one
// template. Its error names the faults of every file as "file:line: cause".
func Load(folder fs.FS) (*Catalog, error) {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, fmt.Errorf("list the templates: %w", err)
	}
	catalog := &Catalog{templates: map[ID]Template{}}
	files := map[ID]string{}
	var errs []error
	for _, entry := range entries {
		if !isTemplate(entry) {
			continue
		}
		t, err := loadFile(folder, entry.Name(), files)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		catalog.templates[t.ID], files[t.ID] = t, entry.Name()
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return catalog, nil
}

// isTemplate passes over hidden files, which editors and mounted ConfigMaps
// leave beside the real ones.
func isTemplate(entry fs.DirEntry) bool {
	ext := strings.ToLower(path.Ext(entry.Name()))
	return (ext == ".yaml" || ext == ".yml") && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".")
}

// loadFile is given the file that each id so far came from.
func loadFile(folder fs.FS, name string, files map[ID]string) (Template, error) {
	doc, file, err := yamlfile.Read[document](folder, name)
	if err != nil {
		return Template{}, err
	}
	t, flaws := doc.template()
	if other, taken := files[t.ID]; taken {
		flaws = append(flaws, council.Flaw{Field: "id", Message: fmt.Sprintf("%q is taken by %s", t.ID, other)})
	}
	errs := make([]error, len(flaws))
	for i, flaw := range flaws {
		errs[i] = file.Flaw(flaw.Field, flaw.Message)
	}
	return t, errors.Join(errs...)
}
