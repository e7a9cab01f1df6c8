package qdrant

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/google/uuid"
	pb "github.com/qdrant/go-client/qdrant"

	"delibera/internal/corpus"
)

// format rises when a point, or what corpus.Terms puts in it, changes.
const format = 1

const (
	denseVector  = "embedding"
	termsVector  = "terms"
	versionField = "version"
)

// These are BM25's constants. A weight is fixed when it is stored, so the mean number of terms in a
// chunk has to be assumed. Qdrant supplies each term's inverse document frequency.
const (
	saturation   = 1.2
	lengthWeight = 0.75
	meanLength   = 128
)

// newPoint gives a chunk the same id each time, so that a repeat overwrites it.
func newPoint(version corpus.Version, ordinal int, r corpus.Record) *pb.PointStruct {
	vectors := map[string]*pb.Vector{termsVector: pb.NewVectorSparse(sparseVector(r.Searchable()))}
	if r.Vector != nil {
		vectors[denseVector] = pb.NewVectorDense(r.Vector)
	}
	return &pb.PointStruct{
		Id:      pb.NewIDUUID(uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%s/%d", version, ordinal)).String()),
		Vectors: pb.NewVectorsMap(vectors),
		Payload: map[string]*pb.Value{
			"format":     pb.NewValueInt(format),
			versionField: pb.NewValueString(string(version)),
			"text":       pb.NewValueString(r.Text),
			"heading":    pb.NewValueString(r.Heading),
			"line":       pb.NewValueInt(int64(r.Line)),
			"page":       pb.NewValueInt(int64(r.Page)),
		},
	}
}

func readPoint(point *pb.ScoredPoint, by corpus.Method) (corpus.Match, error) {
	payload := point.GetPayload()
	if stored := payload["format"].GetIntegerValue(); stored != format {
		return corpus.Match{}, fmt.Errorf("a point is in format %d, and this release reads format %d", stored, format)
	}
	return corpus.Match{
		Version: corpus.Version(payload[versionField].GetStringValue()),
		Chunk: corpus.Chunk{
			Text:    payload["text"].GetStringValue(),
			Heading: payload["heading"].GetStringValue(),
			Line:    int(payload["line"].GetIntegerValue()),
			Page:    int(payload["page"].GetIntegerValue()),
		},
		Score:     float64(point.GetScore()),
		MatchedBy: by,
	}, nil
}

// sparseVector returns a text's BM25 weights. Each term's position in the vector is its checksum.
func sparseVector(text string) (places []uint32, weights []float32) {
	counts := map[uint32]float32{}
	var length float32
	for term := range corpus.Terms(text) {
		counts[crc32.ChecksumIEEE([]byte(term))]++
		length++
	}
	damping := saturation * (1 - lengthWeight + lengthWeight*length/meanLength)
	places = slices.Sorted(maps.Keys(counts))
	for _, place := range places {
		weights = append(weights, counts[place]*(saturation+1)/(counts[place]+damping))
	}
	return places, weights
}

func versionFilter(versions ...corpus.Version) *pb.Filter {
	keywords := make([]string, len(versions))
	for i, version := range versions {
		keywords[i] = string(version)
	}
	return &pb.Filter{Must: []*pb.Condition{pb.NewMatchKeywords(versionField, keywords...)}}
}
