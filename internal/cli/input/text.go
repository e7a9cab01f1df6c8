package input

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"delibera/internal/corpus/ingest"
	"delibera/internal/engine/evidence"
	"delibera/internal/server/api"
	"delibera/internal/text/textfile"
)

// EncodingOf is the encoding to read data in. One flag covers all of a command's files, so those in UTF-8 are exempt.
func (in Reader) EncodingOf(data []byte) string {
	if textfile.IsUTF8(data) {
		return ""
	}
	return in.Encoding
}

// Decode returns data as text. The name is for its errors.
func (in Reader) Decode(name string, data []byte) (string, error) {
	text, err := textfile.Decode(data, ingest.File{Name: name, Charset: in.EncodingOf(data), Data: data}.Encoding())
	if diff, ok := evidence.MixedDiff(data, in.Encoding); ok {
		text = []byte(diff)
	} else if err != nil {
		return "", fmt.Errorf("%s: %w: name the right one with --encoding", displayName(name), err)
	}
	if len(text) > api.MaxBodyBytes {
		return "", TooLarge(displayName(name))
	}
	// Carriage returns are converted only in text with no line feeds. Elsewhere one may be the very thing that a diff
	// changes.
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return string(text), nil
}

// File returns the text of a file, or of standard input.
func (in Reader) File(ctx context.Context, name string) (string, error) {
	data, err := in.read(ctx, name)
	if err != nil {
		return "", err
	}
	return in.Decode(name, data)
}

// Prose returns the text of a file for a council to read, which may be a PDF or a Word file. It refuses one that
// is empty or binary.
func (in Reader) Prose(ctx context.Context, name string) (string, error) {
	data, err := in.read(ctx, name)
	if err != nil {
		return "", err
	}
	file := ingest.File{Name: name, Data: data}
	if !file.IsBinary() {
		return in.plainText(name, data)
	}
	doc, err := ingest.Read(ctx, file)
	if err != nil {
		return "", fmt.Errorf("%s: %w", displayName(name), err)
	}
	for _, warning := range doc.Warnings() {
		in.Warn(displayName(name) + ": " + warning)
	}
	if strings.TrimSpace(doc.Text) == "" {
		return "", fmt.Errorf("%s has no text", displayName(name))
	}
	return doc.TextForModel(), nil
}

func (in Reader) plainText(name string, data []byte) (string, error) {
	text, err := in.Decode(name, data)
	switch name = displayName(name); {
	case strings.ContainsRune(text, 0), err != nil && bytes.IndexByte(data, 0) >= 0:
		return "", fmt.Errorf("%s is not text, a PDF or a Word file: an image needs OCR, and UTF-16 its name in --encoding", name)
	case err != nil:
		return "", err
	case strings.TrimSpace(text) == "":
		return "", fmt.Errorf("%s is empty", name)
	default:
		return strings.ReplaceAll(text, "\r\n", "\n"), nil
	}
}

// Material reads what a council is to judge: the texts by name, and the other documents as attachments.
func (in Reader) Material(ctx context.Context, names []string) (map[string]string, []api.Attachment, error) {
	texts := map[string]string{}
	var attachments []api.Attachment
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			continue
		}
		seen[name] = true
		data, err := in.read(ctx, name)
		if err != nil {
			return nil, nil, err
		}
		key := name
		if name == Stdin {
			key = "input"
		}
		switch file := (ingest.File{Name: name, Data: data}); {
		case !file.IsBinary():
			texts[key], err = in.plainText(name, data)
		case len(data) > api.MaxAttachmentBytes:
			err = fmt.Errorf("%s is over %d MiB, which is all that one debate takes: split it", displayName(name), api.MaxAttachmentBytes>>20)
		default:
			attachments = append(attachments, api.Attachment{Name: key, Data: data})
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return texts, attachments, nil
}

// Knowledge joins background files into the single text that a request carries. If there are several, each gets its
// name as a heading.
func (in Reader) Knowledge(ctx context.Context, names []string) (string, error) {
	var sections []string
	for _, name := range names {
		text, err := in.Prose(ctx, name)
		if err != nil || len(names) == 1 {
			return text, err
		}
		sections = append(sections, fmt.Sprintf("# %s\n\n%s\n", displayName(name), strings.TrimRight(text, "\n")))
	}
	return strings.Join(sections, "\n"), nil
}
