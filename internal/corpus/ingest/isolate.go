package ingest

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"delibera/internal/corpus"
)

// A malformed PDF can send the parser into a loop that nothing interrupts, or
// exhaust the stack or the heap, which no recover survives. So each PDF is read
// by a new process of this program, within these limits.
const (
	pdfTime   = 30 * time.Second
	pdfMemory = 384 << 20
	pdfStack  = 32 << 20

	// A program that forgot [Main] refuses this as an unknown flag, where it
	// might take a bare word as leave to run as usual.
	pdfFlag      = "--read-pdf-from-stdin"
	greeting     = "reading\n"
	exitNoMemory = 3
)

// An outcome is what the reading process reports.
type outcome struct {
	Document document
	Error    string
}

// Main must come first in the main function, or the TestMain, of a program that
// gives [File] a PDF. In a process that File started, it reads the PDF and
// exits. In any other it returns at once.
func Main() {
	if len(os.Args) != 2 || os.Args[1] != pdfFlag {
		return
	}
	debug.SetMaxStack(pdfStack)
	debug.SetMemoryLimit(pdfMemory / 2) // so that garbage does not count against the file
	confine()
	go watch()
	if err := servePDF(os.Stdin, os.Stdout); err != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

func servePDF(in io.Reader, out io.Writer) error {
	if _, err := io.WriteString(out, greeting); err != nil {
		return err
	}
	data, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	var result outcome
	result.Document, err = parsePDF(data)
	if err != nil {
		result = outcome{Error: err.Error()}
	}
	return gob.NewEncoder(out).Encode(result)
}

// watch ends this process when it takes too much memory, or outlives its parent's patience.
func watch() {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for start := time.Now(); time.Since(start) < 2*pdfTime; time.Sleep(10 * time.Millisecond) {
		metrics.Read(heap)
		if heap[0].Value.Uint64() > pdfMemory {
			os.Exit(exitNoMemory)
		}
	}
	os.Exit(1)
}

func readPDF(data []byte, limit time.Duration) (document, error) {
	self, err := os.Executable()
	if err != nil {
		return document{}, fmt.Errorf("the PDF reader is %w: %w", corpus.ErrUnavailable, err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, self, pdfFlag)
	cmd.Stdin = bytes.NewReader(data)
	// It has no use for the keys in this environment, and every thread costs address space.
	cmd.Env = []string{"GOMAXPROCS=2", "MALLOC_ARENA_MAX=1"}
	out, err := cmd.Output()
	out, greeted := bytes.CutPrefix(out, []byte(greeting))

	var result outcome
	switch {
	case err != nil && ctx.Err() != nil:
		return document{}, fmt.Errorf("the PDF could not be read within %s: it is damaged or too complex", limit)
	case !greeted:
		return document{}, fmt.Errorf("the PDF reader is %w: %w", corpus.ErrUnavailable,
			errors.Join(errors.New("it did not start, or the program does not call ingest.Main"), err))
	case cmd.ProcessState.ExitCode() == exitNoMemory:
		return document{}, fmt.Errorf("the PDF takes more than %d MiB of memory to read: it is damaged or too complex", pdfMemory>>20)
	case err != nil, gob.NewDecoder(bytes.NewReader(out)).Decode(&result) != nil:
		return document{}, errors.New(damaged)
	case result.Error != "":
		return document{}, errors.New(result.Error)
	}
	return result.Document, nil
}
