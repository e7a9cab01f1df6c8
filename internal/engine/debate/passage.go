package debate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"delibera/internal/corpus"
	"delibera/internal/engine/council"
	"delibera/internal/engine/evidence"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
)

// A passage is a chunk of a corpus that the council has been given.
type passage struct {
	ID         string            `json:"id"`
	DocumentID corpus.DocumentID `json:"documentId"`
	Title      string            `json:"title"`
	corpus.Chunk
	// rank is its place among those of its round.
	rank int
}

// A passageList is a debate's passages, in the order that they were retrieved.
type passageList []passage

func (t *Transcript) foldRetrieval(e run.Entry) error {
	found, err := run.Decode[retrieval](e)
	for i := range found.Passages {
		found.Passages[i].rank = i
	}
	t.passages = append(t.passages, found.Passages...)
	if found.Hits == 0 {
		t.emptyRetrievals = append(t.emptyRetrievals, fmt.Sprintf("round %d", e.Round))
	}
	return err
}

// list is the passages for a prompt, the best of each round first. When the
// prompt must be cut, the later rounds then still get what was fetched for them.
func (s passageList) list() string {
	var list strings.Builder
	for _, p := range slices.SortedStableFunc(slices.Values(s), func(p, q passage) int { return p.rank - q.rank }) {
		list.WriteString(p.entry() + "\n\n")
	}
	return strings.TrimSpace(list.String())
}

// entry is the passage as a prompt shows it.
func (p passage) entry() string {
	source := strings.Join(strings.Fields(strings.TrimSuffix(p.Title+": "+p.Heading, ": ")), " ")
	return fmt.Sprintf("[%s] %s\n%s", p.ID, source, p.Text)
}

// shownIn returns the ids of the passages that a prompt has in full.
func (s passageList) shownIn(prompt llm.Prompt) []string {
	var ids []string
	for _, p := range s {
		entry := strings.TrimSpace(p.entry())
		if slices.ContainsFunc(prompt.Messages, func(m llm.Message) bool { return strings.Contains(m.Text, entry) }) {
			ids = append(ids, p.ID)
		}
	}
	return ids
}

// passageCoverage is nil unless the debate has corpora and knows the size of each.
func (t *Transcript) passageCoverage(corpora []Corpus) *council.Passages {
	if len(corpora) == 0 {
		return nil
	}
	total := 0
	for _, c := range corpora {
		if c.Passages == nil {
			return nil
		}
		total += *c.Passages
	}
	// A search also finds documents that were added after the debate was queued.
	return &council.Passages{Shown: len(t.shown), Total: max(total, len(t.passages))}
}

// find looks a quote up as [evidence.Source.Find] does in the input.
func (s passageList) find(quote string) (place, bool) {
	for _, p := range s {
		if match, found := evidence.NewSource([]evidence.Document{{Text: p.Text}}).Find(quote, evidence.Hint{}, evidence.Span{}); found && match.Text != "" {
			line := p.Line + strings.Count(p.Text[:match.Span.From], "\n")
			return place{Quote: match.Text, Location: council.Location{Path: p.Title, Line: line, Page: p.Page, DocumentID: string(p.DocumentID)}}, true
		}
	}
	return place{}, false
}

// citedQuotes are the quotes of a reply's citations. They decide nothing, so no form of
// them is worth a repair.
type citedQuotes []string

func (c *citedQuotes) UnmarshalJSON(data []byte) error {
	for _, item := range gjson.ParseBytes(data).Array() {
		if item.IsObject() {
			item = fieldsOf(item)["quote"]
		}
		if quote := meant(item.String()); quote != "" {
			*c = append(*c, quote)
		}
	}
	return nil
}

func citationsProperty() property {
	return property{"citations", listOf(objectOf(property{"quote", textShape}))}
}

// cite keeps the quotes that are in the passages. Any other quote is dropped,
// because there is no document to credit it to.
func (s passageList) cite(quotes citedQuotes) []council.Citation {
	var citations []council.Citation
	for _, quote := range quotes {
		if at, found := s.find(quote); found {
			citations = append(citations, citationAt(at.Location, at.Quote))
		}
	}
	return citations
}

func citationAt(at council.Location, quote string) council.Citation {
	return council.Citation{DocumentID: at.DocumentID, Title: at.Path, Quote: strings.TrimSpace(quote), Line: at.Line, Page: at.Page}
}

// citations are the chairman's, the members' from the last round to the first,
// and the findings that quote a corpus. Each quote stands once.
func (t *Transcript) citations(c council.Council, findings []council.Finding) []council.Citation {
	var all []council.Citation
	if t.ruling != nil {
		all = slices.Clone(t.ruling.Citations)
	}
	for round := len(t.Rounds); round > 0; round-- {
		for _, response := range t.answers(c, round) {
			all = append(all, response.Answer.Citations...)
		}
	}
	for _, f := range findings {
		if f.Location.DocumentID != "" {
			all = append(all, citationAt(f.Location, f.Quote))
		}
	}
	distinct := []council.Citation{}
	for _, citation := range all {
		if !slices.ContainsFunc(distinct, func(d council.Citation) bool {
			return d.DocumentID == citation.DocumentID && strings.Contains(alphanumerics(d.Quote), alphanumerics(citation.Quote))
		}) {
			distinct = append(distinct, citation)
		}
	}
	return distinct
}
