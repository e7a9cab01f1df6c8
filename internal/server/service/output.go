package service

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
	"go.uber.org/zap"

	"delibera/internal/engine/debate"
	"delibera/internal/queue/run"
	"delibera/internal/server/export"
)

// An OutputDir writes finished debates to DELIBERA_OUTPUT_DIR, as ID.md and ID.json.
type OutputDir struct {
	runs Reader
	dir  string
	log  *zap.Logger
}

// NewOutputDir returns a writer to dir. If dir is empty it writes nothing.
func NewOutputDir(runs Reader, dir string, log *zap.Logger) *OutputDir {
	return &OutputDir{runs: runs, dir: dir, log: log}
}

// Save writes a debate's files. They are copies, so a failure is only logged.
func (o *OutputDir) Save(ctx context.Context, header run.Header) {
	if o.dir == "" || header.Kind != debate.Kind {
		return
	}
	if err := o.save(ctx, header); err != nil {
		o.log.Warn("cannot write the debate to DELIBERA_OUTPUT_DIR", zap.String("runId", string(header.ID)), zap.Error(err))
	}
}

func (o *OutputDir) save(ctx context.Context, header run.Header) error {
	record, err := readRecord(ctx, o.runs, header.Tenant, header.ID)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(o.dir, 0o750); err != nil {
		return err
	}
	for extension, write := range map[string]func(export.Record) ([]byte, error){".md": export.Markdown, ".json": export.JSON} {
		content, err := write(record)
		if err != nil {
			return err
		}
		if err := atomic.WriteFile(filepath.Join(o.dir, string(header.ID)+extension), bytes.NewReader(content)); err != nil {
			return err
		}
	}
	return nil
}
