package runs

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"delibera/internal/queue/run"
	"delibera/internal/store"
)

//go:embed lua/*.lua
var sources embed.FS

// A script is one file of lua/, with the prelude in front.
type script struct {
	store.Script
	batcher *batcher // nil unless the script uses runBatch
}

type scripts struct {
	enqueue, claim, append, renew, release, waiting, cancel, get, list, tail, sweep, backlog, decide, page script
	aside, lines, recall                                                                                   script
}

// compile writes key names and settings into the scripts as constants. They do not change
// while a process runs, and the keys could not be passed as KEYS, because a script finds many
// of them only as it runs.
func compile(k store.Keys, opts Options) scripts {
	var head strings.Builder
	fmt.Fprintf(&head, "local key = {jobs = %q, events = %q, state = %q, spec = %q, log = %q, index = %q, "+
		"unfinished = %q, idempotency = %q, deadlines = %q, expiries = %q, queued = %q, signals = %q, exclusive = %q, lines = %q, line = %q}\n",
		k.Jobs, k.Events, k.State, k.Spec, k.Log, k.Index,
		k.Unfinished, k.Idempotency, k.Deadlines, k.Expiries, k.Queued, k.Signals, k.Exclusive, k.Lines, k.Line)
	fmt.Fprintf(&head, "local setting = {group = %q, format = %d, formatText = '%[2]d', maxAttempts = %d, sweepBatch = %d, "+
		"maxLen = %d, maxLenText = '%[5]d', tenantMax = %d, stateTTL = %d, maxWait = %d}\n",
		store.Group, Format, MaxAttempts, sweepBatch,
		opts.MaxLen, opts.TenantMax, opts.StateTTL.Milliseconds(), opts.MaxWait.Milliseconds())
	loadFile := store.ScriptLoader(sources, head.String(), "batch", "prelude")
	load := func(name string) script { return script{Script: loadFile(name)} }
	batched := func(name string) script { return script{loadFile(name), new(batcher)} }
	return scripts{
		enqueue: batched("enqueue"), claim: batched("claim"), append: batched("append"), renew: load("renew"),
		release: load("release"), waiting: load("waiting"), cancel: load("cancel"), decide: load("decide"),
		get: load("get"), list: load("list"), tail: load("tail"), page: load("page"), sweep: load("sweep"), backlog: load("backlog"),
		aside: load("aside"), lines: load("lines"), recall: load("recall"),
	}
}

// eval runs a script, and turns the word that starts its reply into an error.
func (s *Store) eval(ctx context.Context, sc script, args ...string) (values reply, err error) {
	send := func(ctx context.Context, args []string) (reply, error) { return s.send(ctx, sc, args) }
	if sc.batcher != nil {
		values, err = sc.batcher.do(ctx, args, send)
	} else {
		values, err = send(ctx, args)
	}
	if err != nil {
		return nil, store.Wrap(sc.Name, err)
	}
	return values[1:], replyError(values.text(0))
}

// send is one run of a script. Its first two arguments are the time.
func (s *Store) send(ctx context.Context, sc script, args []string) (values reply, err error) {
	now := run.Now()
	argv := make([]any, 0, len(args)+2)
	argv = append(argv, now.UnixMilli(), now.Format(timeLayout))
	for i := range args {
		argv = append(argv, &args[i]) // a pointer goes into an interface without a copy
	}
	err = s.withGroup(ctx, func() (err error) {
		// The one declared key routes the call in a cluster.
		values, err = sc.Run(ctx, s.db.Client, []string{s.db.Keys.Jobs}, argv...).Slice()
		return err
	})
	return values, err
}

// evalWithTimeout is eval for a caller who is waiting.
func (s *Store) evalWithTimeout(ctx context.Context, sc script, args ...string) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	return s.eval(ctx, sc, args...)
}

// withGroup calls fn. If the consumer group is missing, it creates the group and calls fn
// again. The group starts at 0, because at $ it would skip every waiting job.
func (s *Store) withGroup(ctx context.Context, fn func() error) error {
	err := fn()
	if err == nil || !strings.Contains(err.Error(), "NOGROUP") {
		return err
	}
	err = s.db.Client.XGroupCreateMkStream(ctx, s.db.Keys.Jobs, store.Group, "0").Err()
	if err != nil && !redis.HasErrorPrefix(err, "BUSYGROUP") {
		return err
	}
	return fn()
}

// replyError turns the word that starts a script's reply into an error.
func replyError(word string) error {
	if word == "ok" {
		return nil
	}
	return cmp.Or(map[string]error{
		"not found":        run.ErrNotFound,
		"finished":         run.ErrFinished,
		"fenced":           run.ErrFenced,
		"diverged":         run.ErrDiverged,
		"no attempts left": errNoAttemptsLeft,
		"too new":          run.ErrTooNew,
		"queue full":       run.ErrQueueFull,
		"tenant full":      run.ErrTenantFull,
		"not pending":      run.ErrNotPending,
		"in use":           run.ErrInUse,
		"key reused":       run.ErrKeyReused,
	}[word], fmt.Errorf("a script answered %q", word))
}

func millis(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }
