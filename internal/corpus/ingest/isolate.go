package ingest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"delibera/internal/corpus"
)

// A malformed file can send a parser into a loop that nothing interrupts, or exhaust the
// stack or the heap, which no recover survives. So each PDF, Word file and web page is read
// by a new process of this program, within these limits.
const (
	startTime  = 2 * time.Minute // PDFium may have to be compiled first.
	readTime   = 30 * time.Second
	readMemory = 384 << 20
	readStack  = 32 << 20

	// A program that forgot [Main] refuses this as an unknown flag, where it
	// might take a bare word as leave to run as usual.
	readFlag     = "--read-document-from-stdin"
	ready        = "ready\n"
	exitNoMemory = 3
)

// An outcome is what the reading process reports.
type outcome struct {
	Document Document
	Error    string
	TooLarge bool
}

// Main must come first in the main function, or the TestMain, of a program that calls
// [Read]. In a process that Read started, it reads the file and exits. In any other it
// returns at once.
func Main() {
	if len(os.Args) != 4 || os.Args[1] != readFlag {
		return
	}
	debug.SetMaxStack(readStack)
	debug.SetMemoryLimit(readMemory * 3 / 4) // This keeps garbage from counting against the file.
	if err := serve(format(os.Args[2]), os.Args[3]); err != nil {
		fmt.Fprint(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(kind format, cacheDir string) error {
	data, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	var parse func([]byte) (Document, error)
	switch kind {
	case htmlFormat:
		parse = parseHTML
	case wordFormat:
		parse = parseWord
	case pdfFormat:
		library, err := startPDFium(cacheDir)
		if err != nil {
			return err
		}
		parse = library.parse
	}
	go watch()
	fmt.Print(ready)
	doc, err := parse(data)
	if len(doc.Text) > corpus.MaxTextBytes {
		err = errTooMuchText
	}
	result := outcome{Document: doc}
	if err != nil {
		result = outcome{Error: err.Error(), TooLarge: errors.Is(err, ErrTooLarge)}
	}
	return gob.NewEncoder(os.Stdout).Encode(result)
}

// watch ends this process when it takes too much memory, or outlives the wait of its parent.
func watch() {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for start := time.Now(); time.Since(start) < 2*readTime; time.Sleep(10 * time.Millisecond) {
		metrics.Read(heap)
		if heap[0].Value.Uint64() > readMemory {
			os.Exit(exitNoMemory)
		}
	}
	os.Exit(1)
}

// readInChild reads a file in a process of its own. The limit runs from when that is ready.
func readInChild(ctx context.Context, kind format, data []byte, limit time.Duration) (Document, error) {
	self, selfErr := os.Executable()
	cacheDir, _ := os.UserCacheDir() // Without one, PDFium is compiled for each file.
	cmd := exec.CommandContext(ctx, self, readFlag, string(kind), cacheDir)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(data), &stderr
	cmd.Env = []string{"GOMAXPROCS=2"} // It has no use for the keys in this environment.
	stdout, pipeErr := cmd.StdoutPipe()
	if err := errors.Join(selfErr, pipeErr, cmd.Start()); err != nil {
		return Document{}, cmp.Or(context.Cause(ctx), fmt.Errorf("the %s reader is %w: %w", kind, corpus.ErrUnavailable, err))
	}
	timer := time.AfterFunc(startTime, func() { _ = cmd.Process.Kill() })
	greeting, _ := io.ReadAll(io.LimitReader(stdout, int64(len(ready)))) // A failure leaves it short.
	timer.Reset(limit)
	var result outcome
	err := gob.NewDecoder(stdout).Decode(&result)
	_ = cmd.Wait() // The outcome, or the lack of one, says how it went.

	switch late := !timer.Stop(); {
	case ctx.Err() != nil:
		return Document{}, context.Cause(ctx)
	case string(greeting) != ready:
		return Document{}, fmt.Errorf("the %s reader is %w: it did not start: %.200q", kind, corpus.ErrUnavailable, &stderr)
	case err != nil && late:
		return Document{}, fmt.Errorf("the %s could not be read within %s: it is damaged or too complex", kind, limit)
	case cmd.ProcessState.ExitCode() == exitNoMemory:
		return Document{}, fmt.Errorf("the %s takes more than %d MiB of memory to read: it is damaged or too complex", kind, readMemory>>20)
	case err != nil:
		return Document{}, damaged(kind)
	case result.TooLarge:
		return Document{}, fmt.Errorf("%w%s", ErrTooLarge, strings.TrimPrefix(result.Error, ErrTooLarge.Error()))
	case result.Error != "":
		return Document{}, errors.New(result.Error)
	}
	return result.Document, nil
}

func damaged(kind format) error {
	return fmt.Errorf("the file is damaged, too complex or not a %s: save it again, or send its text", kind)
}
