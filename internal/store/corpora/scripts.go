package corpora

import (
	"context"
	"embed"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"delibera/internal/store"
)

//go:embed lua/*.lua
var sources embed.FS

// A script is one file of lua/, with the prelude in front.
type script struct {
	name string
	*redis.Script
}

type scripts struct {
	create, remove, documents, listing, snapshot, stage, publish, retire, due, clear script
}

func compile(k store.Keys) scripts {
	const sweepBatch, sweepAgain = 100, time.Minute
	head := fmt.Sprintf("local key = {corpora = %q, corpus = %q, documents = %q, versions = %q, garbage = %q}\n"+
		"local setting = {format = %d, sweepBatch = %d, sweepAgainMs = %d}\n%s",
		k.Corpora, k.Corpus, k.Documents, k.Versions, k.Garbage, Format, sweepBatch, sweepAgain.Milliseconds(), source("prelude"))
	load := func(name string) script { return script{name, redis.NewScript(head + source(name))} }
	return scripts{
		create: load("create"), remove: load("delete"), documents: load("documents"), listing: load("listing"),
		snapshot: load("snapshot"), stage: load("stage"), publish: load("publish"), retire: load("retire"),
		due: load("due"), clear: load("clear"),
	}
}

func source(name string) string {
	text, err := sources.ReadFile("lua/" + name + ".lua")
	if err != nil {
		panic(err) // the files are compiled in
	}
	return string(text)
}

// eval runs a script, and returns the word that starts its reply and the rest.
func (c *Catalog) eval(ctx context.Context, sc script, args ...string) (word string, values []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	argv := []any{time.Now().UnixMilli()}
	for _, arg := range args {
		argv = append(argv, arg)
	}
	// The one declared key routes the call in a cluster.
	values, err = sc.Run(ctx, c.db.Client, []string{c.db.Keys.Corpora}, argv...).StringSlice()
	if err != nil {
		return "", nil, wrap("corpus catalog: "+sc.name, err)
	}
	return values[0], values[1:], nil
}
