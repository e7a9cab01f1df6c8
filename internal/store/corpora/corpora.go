// Package corpora keeps corpora in Redis, with no Redis modules and no expiry. It has the
// catalog, which is used with every vector store, and the default index. It imports only
// store, corpus and run.
package corpora

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"time"

	"delibera/internal/corpus"
	"delibera/internal/store"
)

// Format is the version of what this package stores.
const Format = 1

var errTooNew = errors.New("the corpus was written by a newer release: upgrade this server")

func wrap(action string, err error) error {
	if err == nil {
		return nil
	}
	return outageError{store.Wrap(action, err)}
}

// An outageError is an error from Redis that is also [corpus.ErrUnavailable].
type outageError struct{ error }

func (o outageError) Unwrap() []error { return []error{o.error, corpus.ErrUnavailable} }

// replyError turns the word that starts a script's reply into an error.
func replyError(word string, id corpus.ID) error {
	switch word {
	case "ok":
		return nil
	case "no corpus":
		return fmt.Errorf("corpus %s: %w", id, corpus.ErrNotFound)
	case "no document":
		return fmt.Errorf("document in corpus %s: %w", id, corpus.ErrNotFound)
	case "lapsed":
		return fmt.Errorf("%w: the upload took too long, or another change to the document overtook it: send it again", corpus.ErrConflict)
	case "too new":
		return errTooNew
	default:
		return fmt.Errorf("a script answered %q", word)
	}
}

//go:embed lua/*.lua
var sources embed.FS

type scripts struct {
	create, remove, documents, listing, snapshot, stage, publish, retire, due, clear store.Script
}

func compile(k store.Keys) scripts {
	const sweepBatch, sweepAgain = 100, time.Minute
	head := fmt.Sprintf("local key = {corpora = %q, corpus = %q, documents = %q, versions = %q, garbage = %q}\n"+
		"local setting = {format = %d, sweepBatch = %d, sweepAgainMs = %d}\n",
		k.Corpora, k.Corpus, k.Documents, k.Versions, k.Garbage, Format, sweepBatch, sweepAgain.Milliseconds())
	load := store.ScriptLoader(sources, head, "prelude")
	return scripts{
		create: load("create"), remove: load("delete"), documents: load("documents"), listing: load("listing"),
		snapshot: load("snapshot"), stage: load("stage"), publish: load("publish"), retire: load("retire"),
		due: load("due"), clear: load("clear"),
	}
}

// eval runs a script, and returns the word that starts its reply and the rest.
func (c *Catalog) eval(ctx context.Context, sc store.Script, args ...string) (word string, values []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	argv := []any{time.Now().UnixMilli()}
	for _, arg := range args {
		argv = append(argv, arg)
	}
	// The declared keys route the call in a cluster, and hold it back while their slot is being moved.
	values, err = sc.Run(ctx, c.db.Client, []string{c.db.Keys.Corpora, c.db.Keys.Absent}, argv...).StringSlice()
	if err != nil {
		return "", nil, wrap("corpus catalog: "+sc.Name, err)
	}
	return values[0], values[1:], nil
}
