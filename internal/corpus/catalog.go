package corpus

import (
	"context"
	"time"

	"delibera/internal/queue/run"
)

// A Catalog says which corpora and documents there are, and which version of
// each is live. Every change is atomic and safe to repeat. A corpus that is
// missing or another tenant's is [ErrNotFound].
//
// Whatever an index holds is either live or noted here as garbage, at every
// moment, so a crash can neither show half a document nor leak one.
type Catalog interface {
	// Create returns [ErrConflict] if the tenant has the name already, after [Fold].
	Create(ctx context.Context, tenant run.Tenant, c Corpus) error
	List(ctx context.Context, tenant run.Tenant) ([]Corpus, error)
	Get(ctx context.Context, tenant run.Tenant, id ID) (Corpus, error)
	// Delete makes the whole corpus garbage. One that is gone is no error.
	Delete(ctx context.Context, tenant run.Tenant, id ID) error

	Documents(ctx context.Context, tenant run.Tenant, id ID) ([]Document, error)
	// Listing finds a document's live version.
	Listing(ctx context.Context, tenant run.Tenant, id ID, doc DocumentID) (Listing, error)
	// Snapshot is cheap while the corpus does not change.
	Snapshot(ctx context.Context, tenant run.Tenant, id ID) (Snapshot, error)

	// Stage notes a version as garbage that falls due at a time.
	Stage(ctx context.Context, tenant run.Tenant, id ID, e Edition, due time.Time) error
	// Publish makes a staged version live, and garbage of the one it returns, if
	// any. After [ErrConflict] or [ErrNotFound] the version can never be live.
	Publish(ctx context.Context, tenant run.Tenant, id ID, e Edition) (Version, error)
	// Retire removes a document and makes its version garbage, unless another
	// version has taken its place.
	Retire(ctx context.Context, tenant run.Tenant, id ID, l Listing) error

	// Due returns some of a store's garbage, none of which can be published from
	// now on. It falls due again a little later, unless it is cleared.
	Due(ctx context.Context, store string) ([]Garbage, error)
	// Clear forgets garbage that has been removed.
	Clear(ctx context.Context, store string, g Garbage) error
}

// An Edition is a version of a document on its way into the catalog.
type Edition struct {
	Document Document
	Version  Version
	// Model and Dimension must be the corpus's own, unless it is empty.
	Model     string
	Dimension int
	// MaxChunks is how many the corpus may then have. Zero is no limit.
	MaxChunks int
}

// A Listing is a live version.
type Listing struct {
	Document DocumentID
	Version  Version
	Title    string
	Chunks   int
}

// A Snapshot is a corpus at one revision. It is shared, and must not be changed.
type Snapshot struct {
	Corpus
	// Live is in the order of the versions' names.
	Live     []Version
	Listings map[Version]Listing
}

// Garbage is something to remove from an index.
type Garbage struct {
	Corpus ID
	// Version is empty in the note that a corpus's deletion leaves.
	Version Version
	// Orphaned means that the corpus is gone, so that all it had can go.
	Orphaned bool
}
