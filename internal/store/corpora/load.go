package corpora

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"delibera/internal/corpus"
)

// A place is the position of a chunk in a segment.
type place struct {
	segment  *segment
	position int
}

// load reads versions in batches of a fixed number of chunks, whatever their lengths. It calls
// keep for each version as soon as all of its chunks are read.
func (x *Index) load(ctx context.Context, id corpus.ID, versions []corpus.Version, keep func(*segment)) error {
	for some := range slices.Chunk(versions, batch) {
		places, err := x.places(ctx, id, some)
		if err != nil {
			return err
		}
		for next := range slices.Chunk(places, batch) {
			if err := x.fill(ctx, id, next, keep); err != nil {
				return err
			}
			clear(next) // so that a segment which was not kept can be collected
		}
	}
	return nil
}

func (x *Index) places(ctx context.Context, id corpus.ID, versions []corpus.Version) ([]place, error) {
	pipe, replies := x.db.Client.Pipeline(), make([]*redis.SliceCmd, len(versions))
	for i, version := range versions {
		replies[i] = pipe.HMGet(ctx, x.chunksKey(id, version), "format", "count")
	}
	if err := flush(ctx, "read chunks", pipe); err != nil {
		return nil, err
	}
	var places []place
	for i, reply := range replies {
		var head struct {
			Format int `redis:"format"`
			Count  int `redis:"count"`
		}
		err := reply.Scan(&head)
		if head.Format > Format {
			return nil, errTooNew
		}
		if err != nil || head.Count == 0 {
			return nil, missing(id, versions[i])
		}
		s := &segment{version: versions[i], chunks: make([]corpus.Chunk, head.Count)}
		for position := range head.Count {
			places = append(places, place{s, position})
		}
	}
	return places, nil
}

func (x *Index) fill(ctx context.Context, id corpus.ID, places []place, keep func(*segment)) error {
	chunks, err := x.read(ctx, id, places)
	if err != nil {
		return err
	}
	for i, p := range places {
		if err := p.segment.set(p.position, chunks[i]); err != nil {
			return undecodable(id, err)
		}
		if p.position == len(p.segment.chunks)-1 {
			p.segment.seal()
			keep(p.segment)
		}
	}
	return nil
}

// matches gives each hit its chunk, from Redis if its segment is only a summary.
func (x *Index) matches(ctx context.Context, id corpus.ID, hits []hit) ([]corpus.Match, error) {
	var absent []place
	for _, h := range hits {
		if h.segment.chunks == nil {
			absent = append(absent, h.place)
		}
	}
	read, err := x.read(ctx, id, absent)
	if err != nil {
		return nil, err
	}
	var matches []corpus.Match
	for _, h := range hits {
		match := corpus.Match{Version: h.segment.version, Score: h.score, MatchedBy: h.matchedBy}
		if h.segment.chunks == nil {
			match.Chunk, read = read[0].Chunk, read[1:]
		} else {
			match.Chunk = h.segment.chunks[h.position]
		}
		matches = append(matches, match)
	}
	return matches, nil
}

func (x *Index) read(ctx context.Context, id corpus.ID, places []place) ([]storedChunk, error) {
	pipe, replies := x.db.Client.Pipeline(), make([]*redis.StringCmd, len(places))
	for i, p := range places {
		replies[i] = pipe.HGet(ctx, x.chunksKey(id, p.segment.version), strconv.Itoa(p.position))
	}
	if err := flush(ctx, "read chunks", pipe); err != nil && !errors.Is(err, redis.Nil) {
		return nil, err
	}
	chunks := make([]storedChunk, len(places))
	for i, p := range places {
		text, err := replies[i].Bytes()
		if errors.Is(err, redis.Nil) {
			return nil, missing(id, p.segment.version)
		}
		if err != nil {
			return nil, wrap("read chunks", err)
		}
		if err := json.Unmarshal(text, &chunks[i]); err != nil {
			return nil, undecodable(id, err)
		}
	}
	return chunks, nil
}

func undecodable(id corpus.ID, err error) error {
	return fmt.Errorf("decode a chunk of corpus %s: %w", id, err)
}

func missing(id corpus.ID, version corpus.Version) error {
	return fmt.Errorf("corpus %s has lost the chunks of version %s: "+
		"check that Redis has maxmemory-policy noeviction, and add the document again", id, version)
}
