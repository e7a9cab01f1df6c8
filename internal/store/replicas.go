package store

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// ReplicaCheckInterval is how often a process should call [DB.CheckReplicas].
	ReplicaCheckInterval = 10 * time.Second
	// replicaGrace is how long writes are refused after a replica leaves. Sentinel demotes the
	// old primary about 11 seconds after it has promoted a replica.
	replicaGrace = 15 * time.Second
	// replicaTimeout is how long replicas have to confirm a write. It is within [RequestTimeout].
	replicaTimeout = 2 * time.Second
)

var (
	errReplicaMissing = errors.New("a replica has just left, so a failover may be under way")
	errReplicaLate    = errors.New("a replica did not confirm the write")
)

//go:embed replicas.lua
var countReplicasSource string

var countReplicas = redis.NewScript(countReplicasSource)

// RunReplicated runs a script, and returns its reply once the primary's replicas have what it
// wrote, so that no failover can undo it. With no replication it sends only the script. After an
// error, which is always [run.ErrUnavailable], the script may or may not have run.
//
// It waits for every replica that is in step, because any of them may be the one promoted.
func (db *DB) RunReplicated(ctx context.Context, script Script, keys []string, args ...any) ([]any, error) {
	reply, err := db.runReplicated(ctx, script, keys, args)
	return reply, Wrap(script.Name, err)
}

func (db *DB) runReplicated(ctx context.Context, script Script, keys []string, args []any) ([]any, error) {
	var expected int64
	if !db.standalone.Load() {
		// Asking first means that a request which has to be refused leaves nothing behind.
		var err error
		expected, err = db.expectedReplicas(ctx)
		if err != nil {
			return nil, err
		}
	}
	if expected == 0 {
		return script.Run(ctx, db.Client, keys, args...).Slice()
	}
	primary, err := db.primary(ctx)
	if err != nil {
		return nil, err
	}

	// WAIT covers only the writes of its own connection, which a pipeline keeps. A repeated request
	// may write nothing, so countReplicas writes after it: a replica that has that has all before it.
	send := func(eval func(*redis.Script, context.Context, redis.Scripter, []string, ...any) *redis.Cmd) ([]any, error) {
		pipe := primary.Pipeline()
		reply := eval(script.Script, ctx, pipe, keys, args...)
		marked := eval(countReplicas, ctx, pipe, db.replicaKeys(), replicaGrace.Milliseconds())
		confirmed := pipe.Do(ctx, "WAIT", expected, replicaTimeout.Milliseconds())
		_, _ = pipe.Exec(ctx) // each command has its own error
		if err := cmp.Or(reply.Err(), marked.Err()); err != nil {
			return nil, err
		}
		switch n, err := confirmed.Int64(); {
		case forbidden(err): // Server warns of it
		case err != nil:
			return nil, err
		case n < expected:
			return nil, errReplicaLate
		}
		return reply.Slice()
	}
	reply, err := send((*redis.Script).EvalSha)
	if redis.HasErrorPrefix(err, "NOSCRIPT") {
		return send((*redis.Script).Eval)
	}
	return reply, err
}

// Replicated reports whether the primary may have replicas.
func (db *DB) Replicated() bool { return !db.standalone.Load() }

// CheckReplicas notices replicas that come or go while nothing is being written. It is how a
// process that found no replication learns that there is some now.
func (db *DB) CheckReplicas(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	_, err := db.expectedReplicas(ctx)
	return Wrap("check replicas", err)
}

// expectedReplicas returns how many replicas a write must reach, or an error if one is missing.
func (db *DB) expectedReplicas(ctx context.Context) (int64, error) {
	counts, err := countReplicas.Run(ctx, db.Client, db.replicaKeys(), replicaGrace.Milliseconds()).Int64Slice()
	if err != nil {
		return 0, err
	}
	db.standalone.Store(len(counts) == 0)
	if len(counts) == 0 {
		return 0, nil
	}
	expected, present := counts[0], counts[1]
	if present < expected {
		return 0, errReplicaMissing
	}
	return expected, nil
}

func (db *DB) replicaKeys() []string { return []string{db.Keys.Replicas, db.Keys.Absent} }

// primary returns a client of the one server that has the installation's keys.
func (db *DB) primary(ctx context.Context) (redis.UniversalClient, error) {
	if cluster, ok := db.Client.(*redis.ClusterClient); ok {
		return cluster.MasterForKey(ctx, db.Keys.Jobs)
	}
	return db.Client, nil
}

// forbidden reports whether an ACL or a hosted service withholds the command.
func forbidden(err error) bool {
	return redis.HasErrorPrefix(err, "NOPERM") || redis.HasErrorPrefix(err, "unknown command")
}
