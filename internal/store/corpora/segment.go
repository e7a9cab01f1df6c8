package corpora

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"delibera/internal/corpus"
)

// A segment is one version in memory. It does not change once it is sealed.
type segment struct {
	version corpus.Version
	chunks  []corpus.Chunk
	// vectors has the chunks' vectors, one after another.
	vectors   []float32
	dimension int
	// postings are sorted by term. A map for each of many short documents would
	// take more room than their vectors.
	postings []posting
	// lengths has each chunk's number of terms, and terms is their sum.
	lengths []int32
	terms   int
	bytes   int
	// similarities are set only in a [segment.summary], in place of chunks and vectors.
	similarities []float32
}

// A posting says how often a chunk has the term with a hash.
type posting struct {
	term         uint64
	chunk, count int32
}

// set stores one chunk. It must be called for the positions in order.
func (s *segment) set(position int, chunk storedChunk) error {
	const floatBytes = 4
	if position == 0 {
		s.dimension = len(chunk.Vector) / floatBytes
		s.vectors = make([]float32, s.dimension*len(s.chunks))
	}
	if len(chunk.Vector) != s.dimension*floatBytes {
		return fmt.Errorf("a vector of %d bytes among those of %d dimensions", len(chunk.Vector), s.dimension)
	}
	s.chunks[position] = chunk.Chunk
	_, err := binary.Decode(chunk.Vector, binary.LittleEndian, s.vector(position))
	return err
}

func (s *segment) vector(position int) []float32 {
	return s.vectors[position*s.dimension:][:s.dimension]
}

// similarity is the dot product of a chunk's vector and the query's.
func (s *segment) similarity(position int, query []float32) float32 {
	if s.similarities != nil {
		return s.similarities[position]
	}
	return dot(query, s.vector(position))
}

// summary is the little of a segment that ranks exactly as the whole does for one query.
func (s *segment) summary(terms []uint64, query []float32) *segment {
	brief := &segment{version: s.version, dimension: s.dimension, lengths: s.lengths, terms: s.terms}
	s.match(terms, func(_ int, p posting) { brief.postings = append(brief.postings, p) })
	if query != nil && len(query) == s.dimension {
		for position := range s.chunks {
			brief.similarities = append(brief.similarities, s.similarity(position, query))
		}
	}
	return brief
}

// seal indexes the terms.
func (s *segment) seal() {
	const segmentBytes, chunkBytes, postingBytes, floatBytes = 320, 52, 16, 4
	var postings []posting
	s.lengths = make([]int32, len(s.chunks))
	for i, chunk := range s.chunks {
		terms := hashes(chunk.Searchable())
		for j, term := range terms {
			if j == 0 || term != terms[j-1] {
				postings = append(postings, posting{term: term, chunk: int32(i)})
			}
			postings[len(postings)-1].count++
		}
		s.lengths[i] = int32(len(terms))
		s.terms += len(terms)
		s.bytes += chunkBytes + len(chunk.Text) + len(chunk.Heading)
	}
	slices.SortFunc(postings, func(a, b posting) int { return cmp.Compare(a.term, b.term) })
	s.postings = slices.Clone(postings)
	s.bytes += segmentBytes + len(s.postings)*postingBytes + len(s.vectors)*floatBytes
}

// match visits the postings of some sorted terms. It walks forwards only: over
// thousands of short segments, binary searches would spend their time waiting
// for memory.
func (s *segment) match(terms []uint64, visit func(term int, p posting)) {
	const stride = 128
	postings, at := s.postings, 0
	for i, term := range terms {
		for at+stride < len(postings) && postings[at+stride].term < term {
			at += stride
		}
		for ; at < len(postings) && postings[at].term <= term; at++ {
			if postings[at].term == term {
				visit(i, postings[at])
			}
		}
	}
}

// hashes returns the hashes of a text's terms, sorted and with repeats.
func hashes(text string) []uint64 {
	var all []uint64
	for term := range corpus.Terms(text) {
		all = append(all, xxhash.Sum64String(term))
	}
	slices.Sort(all)
	return all
}
