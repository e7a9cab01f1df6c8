package corpora

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"delibera/internal/corpus"
	"delibera/internal/queue/run"
)

// A snapshot is cached so that searches read a corpus's listings only after it changes.
type snapshot struct {
	corpus.Snapshot
	lastChange string
}

// Snapshot implements [corpus.Catalog].
func (c *Catalog) Snapshot(ctx context.Context, tenant run.Tenant, id corpus.ID) (corpus.Snapshot, error) {
	known, _ := c.snapshots.Get(id)
	values, err := c.evalOnCorpus(ctx, c.scripts.snapshot, tenant, id, known.lastChange)
	if err != nil {
		return corpus.Snapshot{}, err
	}
	length, _ := strconv.Atoi(values[0])
	fields, listings := map[string]string{}, values[1+length:]
	for pair := range slices.Chunk(values[1:1+length], 2) {
		fields[pair[0]] = pair[1]
	}
	if fields["lastChange"] == known.lastChange {
		return known.Snapshot, nil
	}
	s := corpus.Snapshot{Listings: make(map[corpus.Version]corpus.Listing, len(listings)/2)}
	s.Corpus, err = decodeCorpus(tenant, id, fields)
	if err != nil {
		return corpus.Snapshot{}, err
	}
	for pair := range slices.Chunk(listings, 2) {
		listing := decodeListing(corpus.DocumentID(pair[0]), pair[1])
		s.Listings[listing.Version] = listing
	}
	s.Live = slices.Sorted(maps.Keys(s.Listings))
	c.snapshots.Add(id, snapshot{s, fields["lastChange"]})
	return s, nil
}

// Listing implements [corpus.Catalog].
func (c *Catalog) Listing(ctx context.Context, tenant run.Tenant, id corpus.ID, doc corpus.DocumentID) (corpus.Listing, error) {
	values, err := c.evalOnCorpus(ctx, c.scripts.listing, tenant, id, string(doc))
	if err != nil {
		return corpus.Listing{}, err
	}
	return decodeListing(doc, values[0]), nil
}

func decodeListing(doc corpus.DocumentID, text string) corpus.Listing {
	version, text, _ := strings.Cut(text, " ")
	count, title, _ := strings.Cut(text, " ")
	chunks, _ := strconv.Atoi(count)
	return corpus.Listing{Document: doc, Version: corpus.Version(version), Title: title, Chunks: chunks}
}

// Documents implements [corpus.Catalog].
func (c *Catalog) Documents(ctx context.Context, tenant run.Tenant, id corpus.ID) ([]corpus.Document, error) {
	values, err := c.evalOnCorpus(ctx, c.scripts.documents, tenant, id)
	if err != nil {
		return nil, err
	}
	docs := make([]corpus.Document, len(values))
	for i, value := range values {
		if err := json.Unmarshal([]byte(value), &docs[i]); err != nil {
			return nil, fmt.Errorf("decode a document of corpus %s: %w", id, err)
		}
	}
	return docs, nil
}

// Stage implements [corpus.Catalog].
func (c *Catalog) Stage(ctx context.Context, tenant run.Tenant, id corpus.ID, e corpus.StagedVersion, due time.Time) error {
	_, err := c.evalOnCorpus(ctx, c.scripts.stage, tenant, id, string(e.Document.ID), string(e.Version), strconv.FormatInt(due.UnixMilli(), 10))
	return err
}

// Publish implements [corpus.Catalog]. It reads the live version first, and replaces only that one.
// The script cannot report what it replaced: if its reply were lost, the repeat would find that gone.
func (c *Catalog) Publish(ctx context.Context, tenant run.Tenant, id corpus.ID, e corpus.StagedVersion) (*corpus.LiveVersion, error) {
	for {
		old, err := c.live(ctx, tenant, id, e.Document.ID)
		if err != nil {
			return nil, err
		}
		err = c.publishOver(ctx, tenant, id, e, old.Version)
		switch {
		case errors.Is(err, errChanged):
			continue // Another change to the document has succeeded, so the writers as a whole make progress.
		case err != nil, old.Version == "", old.Version == e.Version:
			return nil, err
		default:
			return &old, nil
		}
	}
}

// live returns the zero value if the corpus has no such document.
func (c *Catalog) live(ctx context.Context, tenant run.Tenant, id corpus.ID, doc corpus.DocumentID) (corpus.LiveVersion, error) {
	word, values, err := c.eval(ctx, c.scripts.listing, string(tenant), string(id), string(doc))
	if err != nil || word == "no document" {
		return corpus.LiveVersion{}, err
	}
	if err := replyError(word, id); err != nil {
		return corpus.LiveVersion{}, err
	}
	live := corpus.LiveVersion{Version: decodeListing(doc, values[0]).Version}
	if err := json.Unmarshal([]byte(values[1]), &live.Document); err != nil {
		return corpus.LiveVersion{}, fmt.Errorf("decode a document of corpus %s: %w", id, err)
	}
	return live, nil
}

var errChanged = errors.New("the live version is not the expected one")

func (c *Catalog) publishOver(ctx context.Context, tenant run.Tenant, id corpus.ID, e corpus.StagedVersion, expected corpus.Version) error {
	doc, err := run.Encode(e.Document)
	if err != nil {
		return fmt.Errorf("encode the document: %w", err)
	}
	word, values, err := c.eval(ctx, c.scripts.publish, string(tenant), string(id), string(e.Document.ID), string(e.Version),
		strconv.Itoa(e.Document.Chunks), e.Document.Title, string(doc), e.Model, strconv.Itoa(e.Dimension), strconv.Itoa(e.MaxChunks),
		e.Prefixes.Document, e.Prefixes.Query, string(expected))
	if err != nil {
		return err
	}
	switch word {
	case "changed":
		return errChanged
	case "full":
		return corpus.Full(e.MaxChunks)
	case "other model":
		return fmt.Errorf("%w: another server has just filled the corpus using %s, and this one uses %s: "+
			"give every server the same DELIBERA_EMBEDDING_MODEL",
			corpus.ErrConflict, describe(values[0], values[1]), describe(e.Model, strconv.Itoa(e.Dimension)))
	default:
		return replyError(word, id)
	}
}

func describe(model, dimension string) string {
	if model == "" {
		return "no embedding model"
	}
	return fmt.Sprintf("%q with %s dimensions", model, dimension)
}

// Retire implements [corpus.Catalog].
func (c *Catalog) Retire(ctx context.Context, tenant run.Tenant, id corpus.ID, l corpus.Listing) error {
	_, err := c.evalOnCorpus(ctx, c.scripts.retire, tenant, id, string(l.Document), string(l.Version))
	return err
}

// Due implements [corpus.Catalog].
func (c *Catalog) Due(ctx context.Context, store string) ([]corpus.Garbage, error) {
	_, values, err := c.eval(ctx, c.scripts.due, store)
	var due []corpus.Garbage
	for g := range slices.Chunk(values, 3) {
		due = append(due, corpus.Garbage{Corpus: corpus.ID(g[0]), Version: corpus.Version(g[1]), Orphaned: g[2] != ""})
	}
	return due, err
}

// Clear implements [corpus.Catalog].
func (c *Catalog) Clear(ctx context.Context, store string, g corpus.Garbage) error {
	_, _, err := c.eval(ctx, c.scripts.clear, store, string(g.Corpus), string(g.Version))
	return err
}
