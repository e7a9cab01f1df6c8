package qdrant

import (
	"context"
	"fmt"

	pb "github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"delibera/internal/corpus"
)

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
