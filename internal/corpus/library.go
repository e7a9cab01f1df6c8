package corpus

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"go.uber.org/zap"

	"delibera/internal/queue/run"
)

// A Library manages every tenant's corpora. Any number of libraries may share a catalog and an index. It
// validates ids itself, but its caller must check the lengths of texts.
type Library struct {
	catalog   Catalog
	index     Index
	store     string
	embedder  Embedder
	maxChunks int
	log       *zap.Logger
}

// NewLibrary returns a library whose index is of the kind that store names.
// With a nil embedder its corpora are searched by keyword alone.
func NewLibrary(catalog Catalog, index Index, store string, embedder Embedder, log *zap.Logger) *Library {
	l := &Library{catalog: catalog, index: index, store: store, embedder: embedder, log: log}
	if bounded, ok := index.(Bounded); ok {
		l.maxChunks = bounded.MaxChunks()
	}
	return l
}

// Create makes an empty corpus. Names are unique within a tenant, ignoring letter case.
func (l *Library) Create(ctx context.Context, tenant run.Tenant, name, description string) (Corpus, error) {
	c := Corpus{ID: ID(newID()), Name: name, Description: description, CreatedAt: run.Now(), Store: l.store}
	if err := l.catalog.Create(ctx, tenant, c); err != nil {
		return Corpus{}, err
	}
	return c, nil
}

// List returns a tenant's corpora, newest first.
func (l *Library) List(ctx context.Context, tenant run.Tenant) ([]Corpus, error) {
	all, err := l.catalog.List(ctx, tenant)
	slices.SortFunc(all, func(a, b Corpus) int { return cmp.Compare(b.ID, a.ID) })
	return all, err
}

// Get returns a corpus, whether or not this server can search it.
func (l *Library) Get(ctx context.Context, tenant run.Tenant, id ID) (Corpus, error) {
	id, err := parseID("corpus", id)
	if err != nil {
		return Corpus{}, err
	}
	return l.catalog.Get(ctx, tenant, id)
}

// Open returns a corpus, or [ErrConflict] if it needs another store or model.
func (l *Library) Open(ctx context.Context, tenant run.Tenant, id ID) (Corpus, error) {
	c, err := l.Get(ctx, tenant, id)
	if err != nil {
		return Corpus{}, err
	}
	return c, l.checkCompatible(c)
}

// Delete removes a corpus and its documents, whatever model made them.
func (l *Library) Delete(ctx context.Context, tenant run.Tenant, id ID) error {
	c, err := l.Get(ctx, tenant, id)
	if err != nil {
		return err
	}
	if err := l.catalog.Delete(ctx, tenant, c.ID); err != nil {
		return err
	}
	l.removeNow(ctx, c, Garbage{Corpus: c.ID, Orphaned: true})
	return nil
}

func (l *Library) checkCompatible(c Corpus) error {
	switch {
	case c.Store != l.store:
		return fmt.Errorf("%w: corpus %q is kept in %s, and this server uses %s: "+
			"set DELIBERA_VECTOR_STORE to %[3]s, or add the documents to a new corpus", ErrConflict, c.Name, c.Store, l.store)
	case c.EmbeddingModel == "":
		return nil
	case l.embedder == nil:
		return otherModel(c, "has no embedding model")
	case l.embedder.Model() != c.EmbeddingModel:
		return otherModel(c, fmt.Sprintf("uses %q", l.embedder.Model()))
	default:
		return nil
	}
}

func otherModel(c Corpus, present string) error {
	return fmt.Errorf("%w: corpus %q was embedded with %q, and this server %s: "+
		"set DELIBERA_EMBEDDING_MODEL to %[3]q, or add the documents to a new corpus",
		ErrConflict, c.Name, c.EmbeddingModel, present)
}

// newID returns a version 7 UUID, so that ids sort by the time of their creation.
func newID() string { return uuid.Must(uuid.NewV7()).String() }

// parseID keeps anything but a UUID from reaching a key or a query.
func parseID[T ID | DocumentID](kind string, id T) (T, error) {
	parsed, err := uuid.Parse(string(id))
	if err != nil {
		return "", fmt.Errorf("%s %.40q: %w", kind, id, ErrNotFound)
	}
	return T(parsed.String()), nil
}
