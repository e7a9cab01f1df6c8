package debate

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"delibera/internal/engine/council"
	"delibera/internal/engine/evidence"
	"delibera/internal/llm"
	"delibera/internal/text/jsonscan"
)

// objectsWritten lists the JSON objects of some replies, with as much as can be read of
// one that never closes, and without those that were copied from the input.
func objectsWritten(replies []string, echoes func(json.RawMessage) bool) []json.RawMessage {
	var all []json.RawMessage
	for _, reply := range replies {
		objects, unclosed := llm.Objects(reply)
		all = append(all, objects...)
		if unclosed != "" {
			loose := jsonscan.ReadLoose(unclosed)
			all = append(all, append(loose.JSON, loose.Closers...))
		}
	}
	return slices.DeleteFunc(all, echoes)
}

// withStrayClaims returns a seat's claims, plus each Blocker or Major that the seat wrote
// somewhere else: under another key than "findings", or in a reply that was refused and
// whose repair left it out. Dropping one would end a finding without an explicit act.
func (p *prepared) withStrayClaims(claims []claim, objects []json.RawMessage, shown evidence.Span) []claim {
	var made [][]string
	for _, c := range claims {
		made = append(made, wordsOf(c.Description))
	}
	for _, object := range objects {
		for _, reply := range appendClaimReplies(nil, gjson.ParseBytes(object), strayDepth) {
			severity, err := parseSeverity(reply.Severity)
			if err != nil {
				severity = council.Major // the seat's word, such as "high", may be a grave one
			}
			if !severity.GraverThan(council.Minor) || reply.isBlank() {
				continue
			}
			words := wordsOf(reply.Description)
			if !slices.ContainsFunc(made, func(other []string) bool { return nearlySame(words, other) }) {
				claims, made = append(claims, p.claimOf(reply, severity, shown)), append(made, words)
			}
		}
	}
	return claims
}

// strayDepth is how many levels of a reply are searched for findings.
const strayDepth = 8

// appendClaimReplies appends everything in value that has the look of a finding: an
// object with a severity, that is neither a whole answer nor a stance on a listed finding.
func appendClaimReplies(found []claimReply, value gjson.Result, depth int) []claimReply {
	if depth == 0 || !value.IsObject() && !value.IsArray() {
		return found
	}
	if fields := fieldsOf(value); !fields["vote"].Exists() && !fields["argument"].Exists() {
		if reply := readClaimReply(value); reply.Severity != "" {
			found = append(found, reply)
		}
	}
	for key, member := range value.ForEach {
		if !slices.Contains([]string{"supports", "challenges", "duplicates"}, strings.ToLower(key.Str)) {
			found = appendClaimReplies(found, member, depth-1)
		}
	}
	return found
}
