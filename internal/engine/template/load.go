package template

import (
	"errors"
	"io/fs"

	"delibera/internal/text/textfile"
	"delibera/internal/text/yamlfile"
)

// Load reads each .yaml and .yml file at the top of the folder as one
// template. Its error names the faults of every file as "file:line: cause".
func Load(folder fs.FS) (*Catalog, error) {
	catalog := &Catalog{templates: map[ID]Template{}}
	files := map[ID]string{} // the file that each id came from
	err := textfile.Each(folder, []string{".yaml", ".yml"}, func(name string) error {
		doc, checker, err := yamlfile.Read[document](folder, name)
		if err != nil {
			return err
		}
		t, flaws := doc.template()
		for _, flaw := range flaws {
			checker.Check(flaw.Field, errors.New(flaw.Message))
		}
		other, taken := files[t.ID]
		checker.Require("id", !taken, "%q is taken by %s", t.ID, other)
		if checker.Err() == nil {
			catalog.templates[t.ID], files[t.ID] = t, name
		}
		return checker.Err()
	})
	if err != nil {
		return nil, err
	}
	return catalog, nil
}
