package export

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"delibera/internal/engine/council"
)

// findingCounts count a verdict's findings on each line and with each quote. Those that have ended count too, so that
// an open one never takes over another's alert.
type findingCounts struct {
	lines  map[council.Location]int
	quotes map[string]int
}

func countFindings(findings []council.Finding) findingCounts {
	c := findingCounts{lines: map[council.Location]int{}, quotes: map[string]int{}}
	for _, f := range findings {
		c.lines[shownLine(f)]++
		c.quotes[quotedCode(f)]++
	}
	return c
}

// fingerprints let a scanner recognise an alert in a later review. The wording changes from one debate to the next and
// the code does not, so the quoted code alone is used wherever it is unique.
func (c findingCounts) fingerprints(f council.Finding) map[string]string {
	if f.Verified && f.Quote != "" && c.lines[shownLine(f)] == 1 && c.quotes[quotedCode(f)] == 1 {
		return map[string]string{"quote/v1": digest(quotedCode(f))}
	}
	// GitHub reads only primaryLocationLineHash. If that is left out, its uploader
	// hashes the line, and two claims on the line become one alert.
	claim := digest(quotedCode(f) + "\n" + string(f.ID) + "\n" + f.Description)
	return map[string]string{"quote/v1": claim, "primaryLocationLineHash": claim}
}

func shownLine(f council.Finding) council.Location {
	return council.Location{Path: f.Location.Path, Line: max(1, f.Location.Line)}
}

func quotedCode(f council.Finding) string {
	return f.Location.Path + "\n" + strings.Join(strings.Fields(f.Quote), "")
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}
