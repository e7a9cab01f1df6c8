package evidence

import (
	"path"
	"regexp"
	"strings"
)

// An Omission is a change or a page that the input tells of and does not show, so that no
// model can see it. Path is empty if the diff does not give it.
type Omission struct{ Document, Path, Reason string }

// A reason says why a change cannot be seen, in words for users.
type reason string

const (
	binaryFile  reason = "a binary file"
	lfsPointer  reason = "stored in Git LFS"
	submodule   reason = "a submodule"
	oneSideOnly reason = "on one side only, with no content shown"
	notShown    reason = "changed, with no content shown"
	unmerged    reason = "an unresolved merge conflict"
	cutHunk     reason = "a hunk is cut off"
	cutHeader   reason = "the diff ends inside a file header"
	noHunk      reason = "a file header with no hunk"
)

// Omissions lists the changes that no model can see, each once. skipped has the
// raster images, fonts, audio and video, which a council is not expected to
// read. unread has all the others, any of which could hide a fault.
func (s *Source) Omissions() (unread, skipped []Omission) {
	seen := map[Omission]bool{}
	add := func(document, path string, why reason) {
		list := &unread
		if medium := mediumOf(path); medium != "" && (why == binaryFile || why == lfsPointer) {
			list, why = &skipped, medium
		}
		if o := (Omission{document, path, string(why)}); why != "" && !seen[o] {
			*list, seen[o] = append(*list, o), true
		}
	}
	for _, doc := range s.layout().docs {
		for _, part := range doc.unread {
			unread = append(unread, Omission{Document: doc.name, Reason: part})
		}
		for _, part := range doc.skipped {
			skipped = append(skipped, Omission{Document: doc.name, Reason: part})
		}
		add(doc.name, "", doc.unseen)
		for _, f := range doc.files {
			add(doc.name, f.path, f.unseen)
		}
	}
	return unread, skipped
}

// mediumOf recognises images, fonts, audio and video by their extension. Those that
// source code shares, such as .ts and .mts, are left out, and so is SVG, which is text
// and can hold scripts.
func mediumOf(name string) reason {
	switch strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")) {
	case "png", "apng", "jpg", "jpeg", "jxl", "gif", "webp", "avif", "heic", "heif", "bmp", "ico", "icns", "tif", "tiff", "psd":
		return "an image"
	case "ttf", "ttc", "otf", "woff", "woff2", "eot":
		return "a font"
	case "mp3", "wav", "flac", "ogg", "oga", "opus", "aac", "m4a", "aif", "aiff", "wma", "mid", "midi":
		return "audio"
	case "mp4", "m4v", "mov", "webm", "mkv", "avi", "mpg", "mpeg", "ogv", "wmv", "flv":
		return "video"
	}
	return ""
}

// maxPointerLines is more lines than a hunk that changes only a pointer has.
const maxPointerLines = 16

var (
	submoduleText = regexp.MustCompile(`^Subproject commit [0-9a-f]{7,64}(?:-dirty)?\n$`)
	// The version line is missing from a diff with no context.
	lfsText = regexp.MustCompile(`^(?:version https://\S+/spec/v1\n)?(?:ext-.*\n)*oid sha256:[0-9a-f]{64}\n(?:size \d+\n)?$`)
)

// standsFor gives a reason if the hunk changes only a pointer to content that is kept
// elsewhere, as for a submodule or Git LFS. f is nil for a hunk with no header.
func (h *numberedHunk) standsFor(f *file) reason {
	if h.first.number > 2 || h.added+h.removed+h.unchanged > maxPointerLines {
		return ""
	}
	text := h.side('-')
	if text == "" {
		text = h.side('+')
	}
	switch {
	case lfsText.MatchString(text):
		return lfsPointer
	case submoduleText.MatchString(text) && (f == nil || f.mode == ""):
		return submodule
	}
	return ""
}
