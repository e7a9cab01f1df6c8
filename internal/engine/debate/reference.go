package debate

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"delibera/internal/engine/council"
)

// A reference is what a reply says about one listed finding. Its id is empty if it
// could not be read.
type reference struct {
	id, sameAs       council.FindingID
	reason, severity string
}

// references are a field of a reply that names findings. Models write one as an object,
// as an id such as "F2", "finding f-2" or 2, or as an id with the reason after it. They
// put several ids in one string, and leave out the list around a single item.
type references []reference

func (r *references) UnmarshalJSON(data []byte) error {
	*r = readReferences(gjson.ParseBytes(data))
	return nil
}

func readReferences(list gjson.Result) references {
	var refs references
	for _, item := range list.Array() {
		var ref reference
		var ids []council.FindingID
		switch {
		case item.IsObject():
			ref, ids = readReferenceObject(item)
		case meant(item.String()) == "":
			continue
		default:
			ids, ref.reason = cutIDs(item.String())
		}
		if len(ids) == 0 {
			refs = append(refs, ref)
		}
		for _, id := range ids {
			ref.id = id
			refs = append(refs, ref)
		}
	}
	return refs
}

func readReferenceObject(object gjson.Result) (ref reference, ids []council.FindingID) {
	fields := fieldsOf(object)
	for _, name := range []string{"id", "finding", "findingid", "finding_id"} {
		if len(ids) == 0 {
			ids, _ = cutIDs(fields[name].String())
		}
	}
	if same, _ := cutIDs(fields["sameas"].String()); len(same) > 0 {
		ref.sameAs = same[0]
	}
	ref.reason, ref.severity = meant(fields["reason"].Str), strings.TrimSpace(fields["severity"].Str)
	return ref, ids
}

var (
	firstID = regexp.MustCompile(`^\W*(?i:findings?\W*)?(?:[Ff][- ]?)?(\d+[a-z]*)\b`)
	nextID  = regexp.MustCompile(`^(?:[\s,;&]|and)+[Ff]-?(\d+[a-z]*)\b`)
)

// cutIDs reads the ids at the start of text, and the reason after them.
func cutIDs(text string) (ids []council.FindingID, reason string) {
	for match := firstID.FindStringSubmatch(text); match != nil; match = nextID.FindStringSubmatch(text) {
		ids, text = append(ids, council.FindingID("F"+match[1])), text[len(match[0]):]
	}
	// A reason is set off from the ids, so that "F1 stands" gives none.
	if rest := strings.TrimLeft(text, " "); strings.IndexAny(rest, ":–—-(") == 0 {
		reason = meant(strings.Trim(rest, ":–—-() "))
	}
	return ids, reason
}
