package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"delibera/internal/corpus"
	"delibera/internal/corpus/ingest"
	"delibera/internal/engine/debate"
	"delibera/internal/engine/evidence"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/internal/server/inflight"
	"delibera/internal/text/textfile"
)

// attach adds the text of each file to the draft's input. A file that cannot be read is one of the draft's faults.
func (s *Service) attach(ctx context.Context, tenant run.Tenant, d *draft, files []api.Attachment) error {
	if len(files) > api.MaxAttachments {
		d.faults.Addf("attachments", "a debate has at most %d attachments", api.MaxAttachments)
	}
	// Reading may take seconds, which a request that is refused anyway should not wait.
	if len(files) == 0 || len(d.faults) > 0 {
		return nil
	}
	size := 0
	for i, file := range files {
		field, name := fmt.Sprintf("attachments[%d]", i), strings.TrimSpace(file.Name)
		if !d.faults.Check(field+".name", d.checkName(name)) {
			continue
		}
		doc, err := s.readAttachment(ctx, tenant, ingest.File{Name: name, Charset: file.Charset, Data: file.Data})
		size += len(doc.Text)
		switch {
		case errors.Is(err, corpus.ErrUnavailable), ctx.Err() != nil:
			return cmp.Or(ctx.Err(), err)
		case errors.Is(err, ingest.ErrTooLarge):
			return &api.Problem{Status: http.StatusRequestEntityTooLarge, Detail: fmt.Sprintf("%s: %v", name, err)}
		case size > api.MaxBodyBytes:
			return &api.Problem{
				Status: http.StatusRequestEntityTooLarge,
				Detail: fmt.Sprintf("the attachments have more than %d MiB of text, which is all that one debate takes", api.MaxBodyBytes>>20),
			}
		case err != nil:
			d.faults.Addf(field, "%s: %v", name, err)
		default:
			d.addDocument(name, doc)
		}
		if share, ok := inflight.ShareOf(ctx); ok {
			if err := share.Grow(ctx, int64(size)); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkName makes sure that a finding's path can mean only this attachment.
func (d *draft) checkName(name string) error {
	switch {
	case name == "" || len(name) > api.MaxNameBytes || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("a name is one line of 1 to %d bytes, such as contract.pdf", api.MaxNameBytes)
	case name == debate.Background || slices.ContainsFunc(d.spec.Input, func(doc evidence.Document) bool { return doc.Name == name }):
		return fmt.Errorf("another part of the input is called %q", name)
	}
	return nil
}

func readFile(ctx context.Context, slots inflight.Slots, tenant run.Tenant, file ingest.File) (ingest.Document, error) {
	done, err := slots.Take(ctx, tenant)
	if err != nil {
		return ingest.Document{}, err
	}
	defer done()
	return ingest.Read(ctx, file)
}

func (s *Service) readAttachment(ctx context.Context, tenant run.Tenant, file ingest.File) (ingest.Document, error) {
	if len(file.Data) == 0 {
		return ingest.Document{}, errors.New("data is empty or missing: it is the file's bytes in base64")
	}
	doc, err := readFile(ctx, s.reading, tenant, file)
	if errors.Is(err, textfile.ErrEncoding) {
		if diff, ok := evidence.MixedDiff(file.Data, file.Charset); ok {
			doc, err = ingest.Document{Text: diff}, nil
		}
	}
	if err == nil && strings.TrimSpace(doc.Text) == "" && len(doc.Unread) == 0 {
		err = errors.New("the file has no text")
	}
	return doc, errors.Join(err, evidence.CheckDiff(doc.Text))
}

func (d *draft) addDocument(name string, doc ingest.Document) {
	for _, warning := range doc.Warnings() {
		d.warnings = append(d.warnings, name+": "+warning)
	}
	d.spec.Input = append(d.spec.Input, evidence.Document{
		Name: name, Text: evidence.StripColour(doc.TextForModel()), Pages: doc.Pages(), Unread: doc.Unread, Skipped: doc.Skipped,
	})
}
