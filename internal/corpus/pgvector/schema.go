package pgvector

import (
	"context"
	_ "embed" // for the statements in sql/
	"fmt"

	"github.com/jackc/pgx/v5"
)

const (
	// format rises when the tables, or what corpus.Terms puts in them, change.
	format = 1
	// schemaLock is an advisory lock's key: "delibera" in ASCII.
	schemaLock int64 = 0x64656c6962657261
)

//go:embed sql/schema.sql
var schemaSQL string

// prepare creates the tables or checks their format. It takes a lock, because even IF NOT EXISTS fails
// when two sessions run it at once.
func (x *Index) prepare(ctx context.Context) error {
	if x.ready.Load() {
		return nil
	}
	// At a stricter isolation level, tables that were created while this waited would not be seen.
	err := pgx.BeginTxFunc(ctx, x.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, schemaLock); err != nil {
			return err
		}
		var exists bool
		err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_class WHERE relname = 'delibera_format' AND pg_table_is_visible(oid))`).
			Scan(&exists)
		switch {
		case err != nil:
			return err
		case exists:
			return checkFormat(ctx, tx)
		default:
			return create(ctx, tx)
		}
	})
	if err == nil {
		x.ready.Store(true)
	}
	return err
}

func create(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, schemaSQL); err != nil {
		return fmt.Errorf("create the tables, which takes the right to do so and `CREATE EXTENSION vector` by a superuser: %w", err)
	}
	_, err := tx.Exec(ctx, `INSERT INTO delibera_format VALUES ($1)`, format)
	return err
}

func checkFormat(ctx context.Context, tx pgx.Tx) error {
	var stored int
	if err := tx.QueryRow(ctx, `SELECT version FROM delibera_format`).Scan(&stored); err != nil {
		return fmt.Errorf("read delibera_format: %w", err)
	}
	if stored != format {
		return fmt.Errorf("the tables are in format %d, and this release reads format %d", stored, format)
	}
	return nil
}
