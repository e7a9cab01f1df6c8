package runs

import (
	"context"

	"delibera/internal/queue/run"
	"delibera/internal/store"
)

// SpecBytes is the length of a run's spec, or zero if there is none.
func (s *Store) SpecBytes(ctx context.Context, id run.ID) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	size, err := s.db.Client.StrLen(ctx, s.db.Keys.Spec+string(id)).Result()
	return size, store.Wrap("measure spec", err)
}
