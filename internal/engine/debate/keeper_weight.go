package debate

import (
	"math"
	"slices"
	"strings"

	"delibera/internal/corpus"
)

// halvingRank is the rank at which a hit has half the weight that it would have at the top of its list.
const halvingRank = 100

// weigh makes hits comparable across queries. The stores' own scores are not: the default store's are
// made from ranks, so the first hit of every query scores alike.
//
// A hit weighs as much as the best match between one line of its query and one of its sentences. Whole
// texts are not compared, because two long ones share many words by chance, and would outweigh the one
// line that breaks a rule.
func weigh(lists []hitList) []weighedHit {
	lines, passages := termIndex{}, termIndex{}
	for _, list := range lists {
		for _, line := range list.lines {
			lines.add(line, func() [][]string { return [][]string{termsOf(line)} })
		}
		for _, hit := range list.hits {
			passages.add(hit.Searchable(), func() [][]string { return sentenceTerms(hit.Chunk) })
		}
	}
	inLines, inPassages := lines.rarities(), passages.rarities()
	var weighed []weighedHit
	for i := range lists {
		list := &lists[i]
		linesWith := map[string][]int{}
		for n, line := range slices.Compact(slices.Sorted(slices.Values(list.lines))) {
			for _, term := range lines[line][0] {
				linesWith[term] = append(linesWith[term], n)
			}
		}
		for rank, hit := range list.hits {
			best := 0.0
			for _, sentence := range passages[hit.Searchable()] {
				shared := map[int]float64{}
				for _, term := range sentence {
					for _, n := range linesWith[term] {
						shared[n] += inLines[term] * inPassages[term]
						best = max(best, shared[n])
					}
				}
			}
			weighed = append(weighed, weighedHit{hit, list, rank, (1 + best) / (1 + float64(rank)/halvingRank)})
		}
	}
	return weighed
}

// termsOf are the distinct search terms of a text, with those of the parts of its names.
func termsOf(text string) []string {
	terms := slices.Collect(corpus.Terms(text))
	for w := range searchWords(text) {
		if w.isCompound() {
			terms = slices.AppendSeq(terms, corpus.Terms(strings.Join(w.parts, " ")))
		}
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// sentenceTerms are the terms of each sentence of a passage. A sentence is read under its heading,
// and may be wrapped over lines.
func sentenceTerms(c corpus.Chunk) [][]string {
	var sentences [][]string
	for paragraph := range strings.SplitSeq(c.Text, "\n\n") {
		for _, sentence := range sentencesOf(strings.ReplaceAll(paragraph, "\n", " ")) {
			sentences = append(sentences, termsOf(c.Heading+"\n"+sentence))
		}
	}
	return sentences
}

// A termIndex has the terms of each sentence of some distinct texts.
type termIndex map[string][][]string

func (x termIndex) add(text string, sentences func() [][]string) {
	if _, added := x[text]; !added {
		x[text] = sentences()
	}
}

// rarities are higher for the terms that fewer of the texts have.
func (x termIndex) rarities() map[string]float64 {
	having := map[string]float64{}
	for _, sentences := range x {
		for _, term := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(sentences...)))) {
			having[term]++
		}
	}
	rarities := make(map[string]float64, len(having))
	for term, n := range having {
		rarities[term] = math.Log1p(float64(len(x)) / n)
	}
	return rarities
}
