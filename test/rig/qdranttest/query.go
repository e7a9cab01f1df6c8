package qdranttest

import (
	"cmp"
	"context"
	"math"
	"slices"

	pb "github.com/qdrant/go-client/qdrant"
)

// A scorer reports false for a vector that is no match at all.
type scorer func(*pb.Vector) (float64, bool)

func (p points) Query(_ context.Context, r *pb.QueryPoints) (*pb.QueryResponse, error) {
	c, found, err := p.s.filter(r.GetCollectionName(), r.GetFilter())
	if err != nil {
		return nil, err
	}
	nearest := r.GetQuery().GetNearest()
	if err := c.check(r.GetUsing(), nearest.GetDense(), nearest.GetSparse()); err != nil {
		return nil, err
	}
	score := cosine(nearest.GetDense().GetData())
	switch {
	case r.Limit != nil && r.GetLimit() == 0:
		return nil, invalid("the limit must be 1 or more")
	case nearest.GetSparse() != nil:
		score = c.overlap(r.GetUsing(), nearest.GetSparse())
	case !r.GetParams().GetExact():
		return nil, unmodelled("approximate search")
	}
	var result []*pb.ScoredPoint
	for _, point := range found {
		if value, ok := score(vectorOf(point, r.GetUsing())); ok {
			scored := &pb.ScoredPoint{Id: point.GetId(), Score: float32(value)}
			if r.GetWithPayload().GetEnable() {
				scored.Payload = point.GetPayload()
			}
			result = append(result, scored)
		}
	}
	slices.SortFunc(result, func(a, b *pb.ScoredPoint) int { return cmp.Compare(b.GetScore(), a.GetScore()) })
	return &pb.QueryResponse{Result: result[:min(len(result), int(cmp.Or(r.GetLimit(), 10)))]}, nil
}

func vectorOf(point *pb.PointStruct, name string) *pb.Vector {
	return point.GetVectors().GetVectors().GetVectors()[name]
}

func cosine(query []float32) scorer {
	return func(vector *pb.Vector) (float64, bool) {
		var dot, a, b float32
		for i, value := range vector.GetDense().GetData() {
			dot, a, b = dot+value*query[i], a+value*value, b+query[i]*query[i]
		}
		return float64(dot) / math.Sqrt(float64(a*b)), vector != nil
	}
}

// overlap is the dot product. With the IDF modifier, each index also counts by
// its rarity in the whole collection, whatever the filter.
func (c *collection) overlap(name string, query *pb.SparseVector) scorer {
	weights := map[uint32]float64{}
	for i, index := range query.GetIndices() {
		weights[index] = float64(query.GetValues()[i])
		if c.params.GetSparseVectorsConfig().GetMap()[name].GetModifier() != pb.Modifier_Idf {
			continue
		}
		var holders float64
		for _, point := range c.points {
			if slices.Contains(vectorOf(point, name).GetSparse().GetIndices(), index) {
				holders++
			}
		}
		weights[index] *= math.Log(1 + (float64(len(c.points))-holders+0.5)/(holders+0.5))
	}
	return func(vector *pb.Vector) (score float64, shared bool) {
		for i, index := range vector.GetSparse().GetIndices() {
			if weight, ok := weights[index]; ok {
				score, shared = score+weight*float64(vector.GetSparse().GetValues()[i]), true
			}
		}
		return score, shared
	}
}
