package workflow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"delibera/internal/engine/workspace"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
)

// A Reading is the bytes of a file that a model was shown.
type Reading struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256,omitempty"`
	From   int    `json:"from"`
	To     int    `json:"to"`
	// Whole says that they reach the end of the file.
	Whole bool `json:"toEnd"`
}

// page is the part of a file that the call read or wrote, which its model has now seen.
func (r ToolResult) page() Reading {
	switch {
	case r.Read != nil:
		return *r.Read
	case r.Wrote != nil:
		return Reading{Path: r.Wrote.Path, SHA256: r.Wrote.SHA256, Whole: true}
	default:
		return Reading{}
	}
}

func (s *session) read(path string, offset, room int) ToolResult {
	text, err := s.folder.Read(path)
	if err != nil {
		result := failure(err)
		if errors.Is(err, fs.ErrNotExist) {
			result.Read = &Reading{Path: path, Whole: true} // there is nothing left to overwrite
		}
		return result
	}
	from := min(offset, len(text))
	for from > 0 && from < len(text) && !utf8.RuneStart(text[from]) {
		from--
	}
	page := pageOf(text[from:], room)
	to := from + len(page)
	result := ToolResult{OK: true, Output: llm.Fence("file: "+path, page), Read: &Reading{path, hash(text), from, to, to == len(text)}}
	if to < len(text) {
		result.Output += fmt.Sprintf("\nThat is bytes %d to %d of %d. For the rest, call file_read with offset %d.", from, to, len(text), to)
	}
	return result
}

// pageOf is the start of text that fits in room, up to the end of a line if it has one.
func pageOf(text string, room int) string {
	page := llm.Head(text, room)
	if end := strings.LastIndexByte(page, '\n'); len(page) < len(text) && end > 0 {
		return page[:end+1]
	}
	return page
}

func (s *session) list(folder string, offset, room int) ToolResult {
	const perPage = 500
	paths, more, err := s.folder.List(folder, offset+perPage)
	if err != nil {
		return failure(err)
	}
	if offset >= len(paths) {
		return ToolResult{OK: true, Output: "There is nothing to list."}
	}
	all := strings.Join(paths[offset:], "\n") + "\n"
	page := pageOf(all, room)
	result := ToolResult{OK: true, Output: llm.Fence("files in "+folder, strings.TrimSuffix(page, "\n"))}
	if more || page != all {
		result.Output += fmt.Sprintf("\nThere are more. List one of the folders, or call file_list with offset %d.", offset+strings.Count(page, "\n"))
	}
	return result
}

// write checks the claim in the store before it writes a file, because a worker that
// was frozen cannot know that it has lost the run.
func (s *session) write(ctx context.Context, path, content string) (ToolResult, error) {
	old, _ := s.folder.Read(path) // the assessment found it readable, or missing
	text := workspace.SavedLike(old, content)

	var backoff run.Backoff
	err := s.Verify(ctx, s.claim.Lease)
	for errors.Is(err, run.ErrUnavailable) && backoff.Wait(ctx) {
		err = s.Verify(ctx, s.claim.Lease)
	}
	if err != nil {
		return ToolResult{}, err
	}
	if err := s.folder.Write(path, text); err != nil {
		return failure(err), nil
	}
	wrote := File{Path: path, Task: s.state.visit().Task, Bytes: len(text), SHA256: hash(text)}
	result := ToolResult{OK: true, Output: fmt.Sprintf("Wrote %d bytes to %s.", wrote.Bytes, path), Wrote: &wrote}
	if text != content {
		result.Output += " It keeps the line ends and the byte-order mark that it had."
	}
	return result, nil
}
