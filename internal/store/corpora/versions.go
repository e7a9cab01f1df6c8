package corpora

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"delibera/internal/corpus"
	"delibera/internal/queue/run"
)

// Stage implements [corpus.Catalog].
func (c *Catalog) Stage(ctx context.Context, tenant run.Tenant, id corpus.ID, e corpus.StagedVersion, due time.Time) error {
	_, err := c.evalOnCorpus(ctx, c.scripts.stage, tenant, id, string(e.Document.ID), string(e.Version), strconv.FormatInt(due.UnixMilli(), 10))
	return err
}

// Publish implements [corpus.Catalog].
func (c *Catalog) Publish(ctx context.Context, tenant run.Tenant, id corpus.ID, e corpus.StagedVersion) (corpus.Version, error) {
	doc, err := run.Encode(e.Document)
	if err != nil {
		return "", fmt.Errorf("encode the document: %w", err)
	}
	word, values, err := c.eval(ctx, c.scripts.publish, string(tenant), string(id), string(e.Document.ID), string(e.Version),
		strconv.Itoa(e.Document.Chunks), e.Document.Title, string(doc), e.Model, strconv.Itoa(e.Dimension), strconv.Itoa(e.MaxChunks))
	if err != nil {
		return "", err
	}
	switch word {
	case "ok":
		return corpus.Version(values[0]), nil
	case "full":
		return "", corpus.Full(e.MaxChunks)
	case "other model":
		return "", fmt.Errorf("%w: another server has just filled the corpus using %s, and this one uses %s: "+
			"give every server the same DELIBERA_EMBEDDING_MODEL",
			corpus.ErrConflict, describe(values[0], values[1]), describe(e.Model, strconv.Itoa(e.Dimension)))
	default:
		return "", replyError(word, id)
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
