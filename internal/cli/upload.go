package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"delibera/internal/cli/client"
	"delibera/internal/cli/screen"
	"delibera/internal/cli/view"
	"delibera/internal/corpus"
	"delibera/internal/server/api"
)

func (inv *invocation) corpusAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add CORPUS PATH...", Short: "Index files, and the documents in folders",
		Long: `Index files, and the documents in folders and their sub-folders. Hidden files
and links inside a folder are passed over.

A document is known by its path from the folder's own name on, as in
docs/api.md, and adding it again replaces it.`,
		Args: takes(2, many), ValidArgsFunction: inv.first(corpusNames),
	}
	extensions := cmd.Flags().StringSlice("ext", strings.Fields("md markdown mdx txt rst adoc html htm pdf docx"), "the `kinds` of file to take from a folder")
	inv.encodingFlag(cmd)
	cmd.RunE = inv.onCorpus(func(ctx context.Context, found corpus.Corpus, paths []string) error {
		b := batch{sources: map[string]string{}}
		for _, ext := range *extensions {
			b.extensions = append(b.extensions, strings.ToLower(strings.TrimLeft(strings.TrimSpace(ext), "*.")))
		}
		for _, path := range paths {
			if err := b.collect(path); err != nil {
				return err
			}
		}
		if len(b.files) == 0 {
			return fmt.Errorf("found no file that ends in %s: --ext names other kinds", strings.Join(b.extensions, ", "))
		}
		return inv.upload(ctx, found, b)
	})
	return cmd
}

// A batch is the files that are to be added.
type batch struct {
	extensions []string
	files      []document
	// sources maps each source name in use to the absolute path of its file.
	sources map[string]string
	// others counts the files of other kinds, and the links.
	others int
}

type document struct{ path, source string }

func (b *batch) collect(root string) error {
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	if root, err = filepath.Abs(root); err != nil {
		return err
	}
	if !info.IsDir() {
		return b.add(root, filepath.Base(root))
	}
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		// Word keeps a file whose name starts with ~$ beside each document that is open.
		hidden := name != "." && (strings.HasPrefix(filepath.Base(name), ".") || strings.HasPrefix(filepath.Base(name), "~$"))
		switch {
		case err != nil:
			return fmt.Errorf("in %s: %w", root, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden, entry.IsDir():
		case entry.Type().IsRegular() && slices.Contains(b.extensions, strings.ToLower(strings.TrimPrefix(filepath.Ext(name), "."))):
			return b.add(filepath.Join(root, name), filepath.Base(root)+"/"+name)
		default:
			b.others++
		}
		return nil
	})
}

func (b *batch) add(path, source string) error {
	switch other, taken := b.sources[source]; {
	case !taken:
		b.sources[source], b.files = path, append(b.files, document{path, source})
	case other != path:
		return fmt.Errorf("%s and %s would both be known as %s, and one would replace the other: add the folder that holds both", other, path, source)
	}
	return nil
}

// errUnreadable marks a problem with one file, which does not stop the other uploads.
var errUnreadable = errors.New("cannot be read")

func (inv *invocation) upload(ctx context.Context, into corpus.Corpus, b batch) error {
	added, chunks := 0, 0
	for i, file := range b.files {
		inv.log.Draw(append(bar(i, len(b.files)), screen.Dim.Of(file.source).Flat()))
		indexed, err := inv.uploadFile(ctx, into.ID, file)
		switch status := client.Status(err); {
		case err == nil:
			added, chunks = added+1, chunks+indexed.Chunks
			if !inv.log.Live() {
				inv.log.Printf("[%d/%d] %s", i+1, len(b.files), file.source)
			}
			if old := indexed.Replaced; old != nil {
				inv.log.Draw()
				inv.out.Printf("%s replaced %q (%s, indexed %s).", file.source, old.Title, view.Count(old.Chunks, "chunk"), old.IndexedAt.Format("2006-01-02 15:04 MST"))
			}
			for _, warning := range indexed.Warnings {
				inv.warn(file.source + ": " + warning)
			}
		case errors.Is(err, errUnreadable), status == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge:
			inv.log.Print(screen.Bad.Of("✗ "), screen.Plain.Sprintf("%s: %v", file.source, err).Flat())
		default:
			return fmt.Errorf("stopped at %s, with %d of %d added: %w", file.source, added, len(b.files), err)
		}
	}
	inv.log.Draw()
	inv.out.Printf("Added %s (%s) to %s.", view.Count(added, "document"), view.Count(chunks, "chunk"), into.Name)
	if b.others > 0 {
		inv.log.Printf("Passed over %s; --ext names the kinds to take.", view.Count(b.others, "other file"))
	}
	if added < len(b.files) {
		return fmt.Errorf("%s could not be added", view.Count(len(b.files)-added, "file"))
	}
	return nil
}

func (inv *invocation) uploadFile(ctx context.Context, id corpus.ID, file document) (api.Document, error) {
	if info, err := os.Stat(file.path); err == nil && (info.Size() > api.MaxUploadBytes || !info.Mode().IsRegular()) {
		return api.Document{}, fmt.Errorf("%w: an upload is a plain file of at most %d MiB", errUnreadable, api.MaxUploadBytes>>20)
	}
	data, err := os.ReadFile(file.path)
	if err != nil {
		return api.Document{}, fmt.Errorf("%w: %w", errUnreadable, err)
	}
	return inv.client.Upload(ctx, id, file.source, api.File{Name: filepath.Base(file.path), Charset: inv.in.EncodingOf(data), Data: data})
}

func bar(done, total int) screen.Line {
	const cells = 24
	full := cells * done / total
	return screen.Line{
		screen.Accent.Of(strings.Repeat("█", full)), screen.Dim.Of(strings.Repeat("░", cells-full)),
		screen.Plain.Sprintf(" %d/%d  ", done, total),
	}
}
