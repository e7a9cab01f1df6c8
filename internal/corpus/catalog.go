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
// Every version in an index is, at every moment, either live or recorded here as garbage. So a crash can
// neither expose half a document nor leave chunks that are never removed.
type Catalog interface {
	// Create returns [ErrConflict] if the tenant has the name already, after [Fold].
	Create(ctx context.Context, tenant run.Tenant, c Corpus) error
	List(ctx context.Context, tenant run.Tenant) ([]Corpus, error)
	Get(ctx context.Context, tenant run.Tenant, id ID) (Corpus, error)
	// Delete marks the whole corpus as garbage. Deleting a missing corpus is not an error.
	Delete(ctx context.Context, tenant run.Tenant, id ID) error

	Documents(ctx context.Context, tenant run.Tenant, id ID) ([]Document, error)
	// Listing finds a document's live version.
	Listing(ctx context.Context, tenant run.Tenant, id ID, doc DocumentID) (Listing, error)
	// Snapshot returns the live versions. It is cheap while the corpus does not change.
	Snapshot(ctx context.Context, tenant run.Tenant, id ID) (Snapshot, error)

	// Stage records a new version as garbage from the due time on, in case it is never published.
	Stage(ctx context.Context, tenant run.Tenant, id ID, e StagedVersion, due time.Time) error
	// Publish makes a staged version live. What it replaces is returned, or nil, and that version becomes
	// garbage. After [ErrConflict] or [ErrNotFound] the staged one can never be live.
	Publish(ctx context.Context, tenant run.Tenant, id ID, e StagedVersion) (*LiveVersion, error)
	// Retire removes a document and makes its version garbage, unless another
	// version has taken its place.
	Retire(ctx context.Context, tenant run.Tenant, id ID, l Listing) error

	// Due returns some of a store's garbage, which can no longer be published. Garbage that is not
	// cleared is returned again a little later.
	Due(ctx context.Context, store string) ([]Garbage, error)
	// Clear forgets garbage that has been removed.
	Clear(ctx context.Context, store string, g Garbage) error
}

// A StagedVersion is a version of a document on its way into the catalog.
type StagedVersion struct {
	Document Document
	Version  Version
	// Model, Dimension and Prefixes must match those of the corpus, unless the corpus has no documents.
	Model     string
	Dimension int
	Prefixes  Prefixes
	// MaxChunks limits the corpus's chunks, this version's included. Zero is no limit.
	MaxChunks int
}

// A LiveVersion is a document with the version that was live when it was read.
type LiveVersion struct {
	Document Document
	Version  Version
}

// A Listing is the catalog's entry for a document's live version.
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
	// Version is empty in the record that deleting a corpus leaves.
	Version Version
	// Orphaned means that the corpus was deleted, so all of its chunks can be removed.
	Orphaned bool
}
