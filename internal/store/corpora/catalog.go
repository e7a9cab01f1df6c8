package corpora

import (
	"context"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/redis/go-redis/v9"

	"delibera/internal/corpus"
	"delibera/internal/queue/run"
	"delibera/internal/store"
)

// A Catalog is a [corpus.Catalog] in Redis.
type Catalog struct {
	db        *store.DB
	scripts   scripts
	snapshots *lru.Cache[corpus.ID, snapshot]
}

// NewCatalog returns the catalog in db.
func NewCatalog(db *store.DB) *Catalog {
	const keptSnapshots = 64
	snapshots, _ := lru.New[corpus.ID, snapshot](keptSnapshots) // fails only for a size below 1
	return &Catalog{db: db, scripts: compile(db.Keys), snapshots: snapshots}
}

// A header is a corpus's hash.
type header struct {
	Format         int       `redis:"format"`
	Name           string    `redis:"name"`
	Description    string    `redis:"description"`
	CreatedAt      time.Time `redis:"createdAt"`
	Store          string    `redis:"vectorStore"`
	EmbeddingModel string    `redis:"embeddingModel"`
	Dimension      int       `redis:"dimension"`
	DocumentPrefix string    `redis:"documentPrefix"`
	QueryPrefix    string    `redis:"queryPrefix"`
	Revision       int64     `redis:"revision"`
	DocumentCount  int       `redis:"documentCount"`
	ChunkCount     int       `redis:"chunkCount"`
}

func decodeCorpus(tenant run.Tenant, id corpus.ID, fields map[string]string) (corpus.Corpus, error) {
	var h header
	err := redis.NewMapStringStringResult(fields, nil).Scan(&h)
	switch {
	case fields["tenant"] != string(tenant) || len(fields) == 0:
		return corpus.Corpus{}, replyError("no corpus", id)
	case h.Format > Format:
		return corpus.Corpus{}, errTooNew
	case err != nil:
		return corpus.Corpus{}, fmt.Errorf("decode corpus %s: %w", id, err)
	}
	return corpus.Corpus{
		ID: id, Name: h.Name, Description: h.Description, CreatedAt: h.CreatedAt, Store: h.Store,
		EmbeddingModel: h.EmbeddingModel, Dimension: h.Dimension, Prefixes: corpus.Prefixes{Document: h.DocumentPrefix, Query: h.QueryPrefix},
		Revision: h.Revision, DocumentCount: h.DocumentCount, ChunkCount: h.ChunkCount,
	}, nil
}

// Create implements [corpus.Catalog].
func (c *Catalog) Create(ctx context.Context, tenant run.Tenant, made corpus.Corpus) error {
	word, _, err := c.eval(ctx, c.scripts.create, string(tenant), string(made.ID), corpus.Fold(made.Name),
		made.Name, made.Description, made.CreatedAt.Format(time.RFC3339Nano), made.Store)
	if err != nil {
		return err
	}
	if word == "taken" {
		return fmt.Errorf("%w: there is already a corpus named %q", corpus.ErrConflict, made.Name)
	}
	return replyError(word, made.ID)
}

// Get implements [corpus.Catalog].
func (c *Catalog) Get(ctx context.Context, tenant run.Tenant, id corpus.ID) (corpus.Corpus, error) {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	fields, err := c.db.Client.HGetAll(ctx, c.db.Keys.Corpus+string(id)).Result()
	if err != nil {
		return corpus.Corpus{}, wrap("read a corpus", err)
	}
	return decodeCorpus(tenant, id, fields)
}

// List implements [corpus.Catalog].
func (c *Catalog) List(ctx context.Context, tenant run.Tenant) ([]corpus.Corpus, error) {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	ids, err := c.db.Client.HVals(ctx, c.db.Keys.Corpora+string(tenant)).Result()
	if err != nil {
		return nil, wrap("list corpora", err)
	}
	pipe, hashes := c.db.Client.Pipeline(), make([]*redis.MapStringStringCmd, len(ids))
	for i, id := range ids {
		hashes[i] = pipe.HGetAll(ctx, c.db.Keys.Corpus+id)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, wrap("list corpora", err)
	}
	all := make([]corpus.Corpus, 0, len(ids))
	for i, hash := range hashes {
		if len(hash.Val()) == 0 {
			continue // deleted between the two reads
		}
		one, err := decodeCorpus(tenant, corpus.ID(ids[i]), hash.Val())
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, nil
}

// Delete implements [corpus.Catalog].
func (c *Catalog) Delete(ctx context.Context, tenant run.Tenant, id corpus.ID) error {
	c.snapshots.Remove(id)
	_, err := c.evalOnCorpus(ctx, c.scripts.remove, tenant, id)
	return err
}

// evalOnCorpus runs a script on one corpus.
func (c *Catalog) evalOnCorpus(ctx context.Context, sc store.Script, tenant run.Tenant, id corpus.ID, args ...string) ([]string, error) {
	word, values, err := c.eval(ctx, sc, append([]string{string(tenant), string(id)}, args...)...)
	if err != nil {
		return nil, err
	}
	return values, replyError(word, id)
}
