// Package corpora keeps corpora in Redis, with no Redis modules and no expiry. It has the
// catalog, which is used with every vector store, and the default index. It imports only
// store, corpus and run.
package corpora

import (
	"errors"
	"fmt"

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
