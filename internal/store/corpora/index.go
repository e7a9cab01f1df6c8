package corpora

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"delibera/internal/corpus"
	"delibera/internal/queue/run"
	"delibera/internal/store"
)

const (
	// MaxChunks is the most that a corpus may have in an [Index]. Every search
	// reads every vector.
	MaxChunks = 50_000
	// batch is how many chunks or keys go to or from Redis at a time.
	batch = 200
)

// An Index is a [corpus.Index] that stores chunks in Redis and searches a copy
// of them in this process, by vector and keyword together.
//
// A version is a hash of its chunks by position. Its fields "format" and
// "count" are written last.
type Index struct {
	db     *store.DB
	mirror *mirrors
}

// NewIndex returns the index in db. It keeps about memoryBytes of corpora in memory, and reads what
// does not fit from Redis for each search.
func NewIndex(db *store.DB, memoryBytes int64) *Index {
	return &Index{db: db, mirror: newMirrors(memoryBytes)}
}

// A storedChunk is a record as JSON.
type storedChunk struct {
	corpus.Chunk
	// Vector is little-endian float32s, and so base64 in Redis.
	Vector []byte `json:"vector,omitempty"`
}

// MaxChunks implements [corpus.Bounded].
func (*Index) MaxChunks() int { return MaxChunks }

func (x *Index) versionsKey(id corpus.ID) string { return x.db.Keys.Chunks + string(id) }

func (x *Index) chunksKey(id corpus.ID, version corpus.Version) string {
	return x.versionsKey(id) + ":" + string(version)
}

// Put implements [corpus.Index].
func (x *Index) Put(ctx context.Context, id corpus.ID, version corpus.Version, records []corpus.Record) error {
	key, pipe := x.chunksKey(id, version), x.db.Client.Pipeline()
	// This is sent first and alone. In one pipeline with the chunks, a full Redis could refuse it
	// and accept them, and nothing would then list them for deletion.
	pipe.SAdd(ctx, x.versionsKey(id), string(version))
	for i, record := range records {
		if i%batch == 0 {
			if err := flush(ctx, "store chunks", pipe); err != nil {
				return err
			}
		}
		vector, _ := binary.Append(nil, binary.LittleEndian, record.Vector) // fails only for other types
		chunk, err := run.Encode(storedChunk{record.Chunk, vector})
		if err != nil {
			return fmt.Errorf("encode a chunk: %w", err)
		}
		pipe.HSet(ctx, key, strconv.Itoa(i), []byte(chunk))
	}
	pipe.HSet(ctx, key, "format", Format, "count", len(records))
	return flush(ctx, "store chunks", pipe)
}

// Delete implements [corpus.Index].
func (x *Index) Delete(ctx context.Context, id corpus.ID, version corpus.Version) error {
	return x.unlink(ctx, id, []string{string(version)})
}

// Drop implements [corpus.Index].
func (x *Index) Drop(ctx context.Context, id corpus.ID) error {
	x.mirror.forget(id)
	pipe := x.db.Client.Pipeline()
	versions := pipe.SMembers(ctx, x.versionsKey(id))
	if err := flush(ctx, "delete chunks", pipe); err != nil {
		return err
	}
	return x.unlink(ctx, id, versions.Val())
}

func (x *Index) unlink(ctx context.Context, id corpus.ID, versions []string) error {
	pipe := x.db.Client.Pipeline()
	for some := range slices.Chunk(versions, batch) {
		for _, version := range some {
			pipe.Unlink(ctx, x.chunksKey(id, corpus.Version(version)))
			pipe.SRem(ctx, x.versionsKey(id), version)
		}
		if err := flush(ctx, "delete chunks", pipe); err != nil {
			return err
		}
	}
	return nil
}

// Search implements [corpus.Index]. A score is at most 1, which is first place
// in every ranking that was used.
func (x *Index) Search(ctx context.Context, q corpus.Query) ([]corpus.Match, error) {
	m := x.mirror.open(q.Corpus)
	defer x.mirror.close(m)
	segments, err := x.mirror.segments(ctx, m, q, x.load)
	if err != nil {
		return nil, err
	}
	found, err := search(segments, q)
	if err != nil {
		return nil, err
	}
	return x.matches(ctx, q.Corpus, found)
}

// flush sends a pipeline's commands, and leaves it empty.
func flush(ctx context.Context, action string, pipe redis.Pipeliner) error {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	_, err := pipe.Exec(ctx)
	return wrap(action, err)
}
