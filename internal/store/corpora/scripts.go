package corpora

import (
	"context"
	"embed"
	"fmt"
	"time"

	"delibera/internal/store"
)

//go:embed lua/*.lua
var sources embed.FS

type scripts struct {
	create, remove, documents, listing, snapshot, stage, publish, retire, due, clear store.Script
}

func compile(k store.Keys) scripts {
	const sweepBatch, sweepAgain = 100, time.Minute
	head := fmt.Sprintf("local key = {corpora = %q, corpus = %q, documents = %q, versions = %q, garbage = %q}\n"+
		"local setting = {format = %d, sweepBatch = %d, sweepAgainMs = %d}\n",
		k.Corpora, k.Corpus, k.Documents, k.Versions, k.Garbage, Format, sweepBatch, sweepAgain.Milliseconds())
	load := store.ScriptLoader(sources, head, "prelude")
	return scripts{
		create: load("create"), remove: load("delete"), documents: load("documents"), listing: load("listing"),
		snapshot: load("snapshot"), stage: load("stage"), publish: load("publish"), retire: load("retire"),
		due: load("due"), clear: load("clear"),
	}
}

// eval runs a script, and returns the word that starts its reply and the rest.
func (c *Catalog) eval(ctx context.Context, sc store.Script, args ...string) (word string, values []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	argv := []any{time.Now().UnixMilli()}
	for _, arg := range args {
		argv = append(argv, arg)
	}
	// The one declared key routes the call in a cluster.
	values, err = sc.Run(ctx, c.db.Client, []string{c.db.Keys.Corpora}, argv...).StringSlice()
	if err != nil {
		return "", nil, wrap("corpus catalog: "+sc.Name, err)
	}
	return values[0], values[1:], nil
}
