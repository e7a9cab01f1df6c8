// Package qdrant is a [corpus.Index] in Qdrant, with one collection for each
// corpus. Of this module it imports only corpus.
package qdrant

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	pb "github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"delibera/internal/corpus"
)

// A batch ends with the point that takes it past either limit. That is far
// below Qdrant's 32 MB, and below the 4 MiB of a gRPC proxy.
const (
	batchPoints = 256
	batchBytes  = 2 << 20
)

// errUnapplied is a write that Qdrant accepted, but had not applied when it replied.
var errUnapplied = errors.New("the write is not applied yet")

// An Index keeps one installation's corpora on a server that others may share.
type Index struct {
	client *pb.GrpcClient
	prefix string
}

// Open takes the URL of the gRPC port: http://host:6334, or https://host:6334?api_key=KEY.
// It does not wait for the server.
func Open(rawURL, keyPrefix string) (*Index, error) {
	config, err := parse(rawURL)
	if err != nil {
		return nil, fmt.Errorf("qdrant: %w", err)
	}
	client, err := pb.NewGrpcClient(config)
	if err != nil {
		return nil, fmt.Errorf("qdrant: %w", err)
	}
	// A key prefix has characters, such as the colon, that a collection's name may not.
	sum := sha256.Sum256([]byte(keyPrefix))
	return &Index{client: client, prefix: fmt.Sprintf("delibera_%x_", sum[:6])}, nil
}

// Close closes the connection.
func (x *Index) Close() error { return x.client.Close() }

// Put implements [corpus.Index].
func (x *Index) Put(ctx context.Context, id corpus.ID, version corpus.Version, records []corpus.Record) error {
	if len(records) == 0 {
		return nil
	}
	if err := x.prepare(ctx, id, len(records[0].Vector)); err != nil {
		return explain(ctx, "prepare a collection", err)
	}
	var batch []*pb.PointStruct
	size := 0
	for i, r := range records {
		point := newPoint(version, i, r)
		batch, size = append(batch, point), size+proto.Size(point)
		if len(batch) < batchPoints && size < batchBytes && i < len(records)-1 {
			continue
		}
		err := applied(x.client.Points().Upsert(ctx, &pb.UpsertPoints{CollectionName: x.collection(id), Points: batch, Wait: new(true)}))
		if err != nil {
			return explain(ctx, "store chunks", err)
		}
		batch, size = nil, 0
	}
	return nil
}

// Delete implements [corpus.Index].
func (x *Index) Delete(ctx context.Context, id corpus.ID, version corpus.Version) error {
	// A collection that lacks its index has no points yet, and strict mode would refuse the filter.
	info, err := x.describe(ctx, id)
	if err == nil && isIndexed(info) {
		err = applied(x.client.Points().Delete(ctx, &pb.DeletePoints{
			CollectionName: x.collection(id),
			Points:         pb.NewPointsSelectorFilter(versionFilter(version)),
			Wait:           new(true),
		}))
	}
	return explain(ctx, "delete a document", unlessMissing(err))
}

// Drop implements [corpus.Index].
func (x *Index) Drop(ctx context.Context, id corpus.ID) error {
	// The result is false for a collection that is not there.
	_, err := x.client.Collections().Delete(ctx, &pb.DeleteCollection{CollectionName: x.collection(id)})
	return explain(ctx, "delete a corpus", unlessMissing(err))
}

func applied(response *pb.PointsOperationResponse, err error) error {
	if err == nil && response.GetResult().GetStatus() != pb.UpdateStatus_Completed {
		return errUnapplied
	}
	return err
}

func unlessMissing(err error) error {
	if status.Code(err) == codes.NotFound {
		return nil
	}
	return err
}

// explain adds what failed to an error, and wraps a temporary one in [corpus.ErrUnavailable].
func explain(ctx context.Context, what string, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("qdrant: %s: %w", what, ctx.Err())
	case isTransient(err):
		return fmt.Errorf("qdrant is %w: %s: %w", corpus.ErrUnavailable, what, err)
	default:
		return fmt.Errorf("qdrant: %s: %w", what, err)
	}
}

func isTransient(err error) bool {
	switch status.Code(err) {
	// Qdrant reports a shard with no active replica as Internal.
	case codes.Unavailable, codes.DeadlineExceeded, codes.ResourceExhausted, codes.Aborted, codes.Internal:
		return true
	default:
		// The client replaces the status of a rate limit with an error of its own.
		var limited *pb.QdrantResourceExhaustedError
		return errors.As(err, &limited) || errors.Is(err, errUnapplied)
	}
}
