package rates

import (
	"context"
	"crypto/rand"
	"embed"
	"time"

	"delibera/internal/store"
)

// placeLease is how long Redis keeps the place of a request whose worker has stopped asking.
const placeLease = 5 * time.Second

//go:embed lua/*.lua
var sources embed.FS

type request struct {
	id     string
	tokens int
}

func newRequest(tokens int) request { return request{id: rand.Text(), tokens: tokens} }

// A ledger is one provider's keys in Redis.
type ledger struct {
	db                          *store.DB
	limit                       Limit
	minute                      time.Duration
	sent, counts, waiting       string
	reserveScript, settleScript store.Script
}

func newLedger(db *store.DB, provider string, limit Limit, minute time.Duration) ledger {
	base, load := db.Keys.Rates+provider, store.ScriptLoader(sources, "", "prelude")
	return ledger{
		db: db, limit: limit, minute: minute,
		sent: base + ":sent", counts: base + ":tokens", waiting: base + ":waiting",
		reserveScript: load("reserve"), settleScript: load("settle"),
	}
}

// reserve reports whether the request was counted. If not, it has a place among those that wait.
func (l ledger) reserve(ctx context.Context, req request) (bool, error) {
	return l.eval(ctx, l.reserveScript, req, l.limit.Requests, l.limit.Tokens, int(placeLease.Milliseconds()))
}

func (l ledger) settle(ctx context.Context, req request, took int) error {
	_, err := l.eval(ctx, l.settleScript, req, took)
	return err
}

// leave gives up a request's place. If that fails, the place expires.
func (l ledger) leave(ctx context.Context, req request) {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	l.db.Client.HDel(ctx, l.waiting, req.id)
}

func (l ledger) eval(ctx context.Context, script store.Script, req request, numbers ...int) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	args := []any{req.id, l.minute.Milliseconds(), req.tokens}
	for _, n := range numbers {
		args = append(args, n)
	}
	ok, err := script.Run(ctx, l.db.Client, []string{l.sent, l.counts, l.waiting}, args...).Bool()
	return ok, store.Wrap("rates: "+script.Name, err)
}
