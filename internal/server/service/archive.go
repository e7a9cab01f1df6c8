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

// An Archive writes finished debates to a folder, as ID.md and ID.json.
type Archive struct {
	runs Reader
	dir  string
	log  *zap.Logger
}

// NewArchive returns an archive in dir. With no dir it writes nothing.
func NewArchive(runs Reader, dir string, log *zap.Logger) *Archive {
	return &Archive{runs: runs, dir: dir, log: log}
}

// Save writes a debate's files. They are copies, so a failure is only logged.
func (a *Archive) Save(ctx context.Context, header run.Header) {
	if a.dir == "" || header.Kind != debate.Kind {
		return
	}
	if err := a.save(ctx, header); err != nil {
		a.log.Warn("cannot write the debate to DELIBERA_OUTPUT_DIR", zap.String("runId", string(header.ID)), zap.Error(err))
	}
}

func (a *Archive) save(ctx context.Context, header run.Header) error {
	record, err := readRecord(ctx, a.runs, header.Tenant, header.ID)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(a.dir, 0o750); err != nil {
		return err
	}
	for extension, write := range map[string]func(export.Record) ([]byte, error){".md": export.Markdown, ".json": export.JSON} {
		content, err := write(record)
		if err != nil {
			return err
		}
		if err := atomic.WriteFile(filepath.Join(a.dir, string(header.ID)+extension), bytes.NewReader(content)); err != nil {
			return err
		}
	}
	return nil
}
