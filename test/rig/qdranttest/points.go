package qdranttest

import (
	"context"
	"slices"

	"github.com/google/uuid"
	pb "github.com/qdrant/go-client/qdrant"
)

type points struct {
	pb.UnimplementedPointsServer
	s *Server
}

// write applies a change only if the request asks to wait, so that a client that does not wait fails its test.
func write(wait bool, change func()) *pb.PointsOperationResponse {
	if !wait {
		return &pb.PointsOperationResponse{Result: &pb.UpdateResult{Status: pb.UpdateStatus_Acknowledged}}
	}
	change()
	return &pb.PointsOperationResponse{Result: &pb.UpdateResult{Status: pb.UpdateStatus_Completed}}
}

func (p points) CreateFieldIndex(_ context.Context, r *pb.CreateFieldIndexCollection) (*pb.PointsOperationResponse, error) {
	c, err := p.s.find(r.GetCollectionName())
	if err != nil {
		return nil, err
	}
	if r.FieldType == nil || r.GetFieldType() != pb.FieldType_FieldTypeKeyword {
		return nil, unmodelled("other indexes than keyword")
	}
	return write(r.GetWait(), func() {
		c.indexes[r.GetFieldName()] = &pb.PayloadSchemaInfo{DataType: pb.PayloadSchemaType_Keyword}
	}), nil
}

func (p points) Upsert(_ context.Context, r *pb.UpsertPoints) (*pb.PointsOperationResponse, error) {
	c, err := p.s.find(r.GetCollectionName())
	if err != nil {
		return nil, err
	}
	for _, point := range r.GetPoints() {
		if err := uuid.Validate(point.GetId().GetUuid()); err != nil {
			return nil, invalid("a point's id is not a UUID: %v", err)
		}
		for name, vector := range point.GetVectors().GetVectors().GetVectors() {
			if err := c.check(name, vector.GetDense(), vector.GetSparse()); err != nil {
				return nil, err
			}
		}
	}
	return write(r.GetWait(), func() {
		for _, point := range r.GetPoints() {
			c.points[point.GetId().GetUuid()] = point
		}
	}), nil
}

func (p points) Delete(_ context.Context, r *pb.DeletePoints) (*pb.PointsOperationResponse, error) {
	c, found, err := p.s.filter(r.GetCollectionName(), r.GetPoints().GetFilter())
	if err != nil {
		return nil, err
	}
	return write(r.GetWait(), func() {
		for _, point := range found {
			delete(c.points, point.GetId().GetUuid())
		}
	}), nil
}

func (p points) Count(_ context.Context, r *pb.CountPoints) (*pb.CountResponse, error) {
	_, found, err := p.s.filter(r.GetCollectionName(), r.GetFilter())
	if err != nil {
		return nil, err
	}
	return &pb.CountResponse{Result: &pb.CountResult{Count: uint64(len(found))}}, nil
}

// check refuses a vector that does not fit the collection.
func (c *collection) check(name string, dense *pb.DenseVector, sparse *pb.SparseVector) error {
	if sparse != nil {
		indices := sparse.GetIndices()
		switch {
		case c.params.GetSparseVectorsConfig().GetMap()[name] == nil:
			return invalid("no sparse vector is named %q", name)
		case len(indices) != len(sparse.GetValues()) || len(slices.Compact(slices.Sorted(slices.Values(indices)))) != len(indices):
			return invalid("indices must be unique, and as many as the values")
		}
		return nil
	}
	params := c.params.GetVectorsConfig().GetParamsMap().GetMap()[name]
	switch {
	case params == nil:
		return invalid("no dense vector is named %q", name)
	case params.GetSize() != uint64(len(dense.GetData())):
		return invalid("expected dimension %d, got %d", params.GetSize(), len(dense.GetData()))
	}
	return nil
}

func (s *Server) filter(name string, filter *pb.Filter) (*collection, []*pb.PointStruct, error) {
	c, err := s.find(name)
	if err != nil {
		return nil, nil, err
	}
	if len(filter.GetMust()) != 1 || len(filter.GetShould())+len(filter.GetMustNot()) > 0 {
		return nil, nil, unmodelled("other filters than one match of keywords")
	}
	field := filter.GetMust()[0].GetField()
	if c.indexes[field.GetKey()] == nil {
		return nil, nil, invalid("strict mode needs an index on %q", field.GetKey())
	}
	var found []*pb.PointStruct
	for _, point := range c.points {
		if slices.Contains(field.GetMatch().GetKeywords().GetStrings(), point.GetPayload()[field.GetKey()].GetStringValue()) {
			found = append(found, point)
		}
	}
	return c, found, nil
}
