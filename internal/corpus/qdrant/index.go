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

func explain(ctx context.Context, what string, err error) error {
	return corpus.IndexError(ctx, "qdrant", what, err, isTransient)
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

func (x *Index) collection(id corpus.ID) string { return x.prefix + string(id) }

// prepare creates the collection and its index, or whichever of them another process has not made yet.
// It checks on every call, because any process may drop the collection.
func (x *Index) prepare(ctx context.Context, id corpus.ID, dimension int) error {
	info, err := x.describe(ctx, id)
	if status.Code(err) == codes.NotFound {
		_, err = x.client.Collections().Create(ctx, newCollection(x.collection(id), dimension))
		if err == nil || status.Code(err) == codes.AlreadyExists {
			info, err = x.describe(ctx, id)
		}
	}
	if err != nil {
		return err
	}
	size := info.GetConfig().GetParams().GetVectorsConfig().GetParamsMap().GetMap()[denseVector].GetSize()
	if dimension > 0 && size != uint64(dimension) {
		return fmt.Errorf("%w: the collection was made for vectors of dimension %d, not %d; make a new corpus", corpus.ErrConflict, size, dimension)
	}
	if isIndexed(info) {
		return nil
	}
	return applied(x.client.Points().CreateFieldIndex(ctx, &pb.CreateFieldIndexCollection{
		CollectionName: x.collection(id),
		FieldName:      versionField,
		FieldType:      pb.FieldType_FieldTypeKeyword.Enum(),
		Wait:           new(true),
	}))
}

func (x *Index) describe(ctx context.Context, id corpus.ID) (*pb.CollectionInfo, error) {
	response, err := x.client.Collections().Get(ctx, &pb.GetCollectionInfoRequest{CollectionName: x.collection(id)})
	return response.GetResult(), err
}

func isIndexed(info *pb.CollectionInfo) bool { return info.GetPayloadSchema()[versionField] != nil }

func newCollection(name string, dimension int) *pb.CreateCollection {
	dense := map[string]*pb.VectorParams{}
	if dimension > 0 {
		dense[denseVector] = &pb.VectorParams{Size: uint64(dimension), Distance: pb.Distance_Cosine}
	}
	return &pb.CreateCollection{
		CollectionName:      name,
		VectorsConfig:       pb.NewVectorsConfigMap(dense),
		SparseVectorsConfig: pb.NewSparseVectorsConfig(map[string]*pb.SparseVectorParams{termsVector: {Modifier: pb.Modifier_Idf.Enum()}}),
		// Searches are exact, so an HNSW graph would be built and never read.
		HnswConfig: &pb.HnswConfigDiff{M: new(uint64(0))},
	}
}
