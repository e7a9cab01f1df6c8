package runs

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"delibera/internal/queue/run"
	"delibera/internal/store"
)

// A Consumer is one worker's side of the queue.
type Consumer struct {
	store  *Store
	name   string
	reader redis.UniversalClient
}

// Consumer joins the group under a name that no other process has.
func (s *Store) Consumer(name string) *Consumer {
	return &Consumer{store: s, name: name, reader: s.db.Dedicated()}
}

// Close closes the blocking connection. Let any Fetch return first, or a job that it was given
// may wait until its lease ends.
func (c *Consumer) Close() error { return c.reader.Close() }

// Fetch waits up to block for at most count new jobs. Cancelling ctx does not
// interrupt the wait.
func (c *Consumer) Fetch(ctx context.Context, count int, block time.Duration) ([]run.Job, error) {
	ctx, cancel := context.WithTimeout(ctx, block+store.RequestTimeout)
	defer cancel()
	var streams []redis.XStream
	err := c.store.withGroup(ctx, func() (err error) {
		streams, err = c.reader.XReadGroup(ctx, &redis.XReadGroupArgs{
			Group: store.Group, Consumer: c.name, Streams: []string{c.store.db.Keys.Jobs, ">"},
			Count: int64(count), Block: block,
		}).Result()
		return err
	})
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	if err != nil || len(streams) == 0 {
		return nil, store.Wrap("fetch", err)
	}
	return jobsOf(streams[0].Messages), nil
}

// Reclaim takes over at most count jobs whose lease has not been renewed for
// idle. It may return jobs together with an error.
func (c *Consumer) Reclaim(ctx context.Context, count int, idle time.Duration) ([]run.Job, error) {
	const ends = "0-0"
	var jobs []run.Job
	// One call looks at only ten times count entries, so the cursor is followed.
	for cursor := ends; ; {
		err := c.store.withGroup(ctx, func() error {
			messages, next, err := c.store.db.Client.XAutoClaim(ctx, &redis.XAutoClaimArgs{
				Stream: c.store.db.Keys.Jobs, Group: store.Group, Consumer: c.name,
				MinIdle: idle, Start: cursor, Count: int64(count - len(jobs)),
			}).Result()
			if err == nil {
				jobs, cursor = append(jobs, jobsOf(messages)...), next
			}
			return err
		})
		if err != nil || cursor == ends || len(jobs) >= count {
			return jobs, store.Wrap("reclaim", err)
		}
	}
}

func jobsOf(messages []redis.XMessage) []run.Job {
	jobs := make([]run.Job, len(messages))
	for i, m := range messages {
		id, _ := m.Values["id"].(string)
		jobs[i] = run.Job{EntryID: m.ID, Run: run.ID(id)}
	}
	return jobs
}

// Claim makes the lease's token the only one that can write to the run. It
// returns [run.ErrFenced] if another consumer has the job, [run.ErrNotFound] if
// the job is stale, and [run.ErrFinished] if the run has used up its attempts.
func (c *Consumer) Claim(ctx context.Context, lease run.Lease) (run.Claim, error) {
	args := []string{string(lease.Run), lease.EntryID, c.name, lease.Token}
	r, err := c.store.eval(ctx, c.store.scripts.claim, args...)
	if errors.Is(err, errNoAttemptsLeft) {
		r, err = c.giveUp(ctx, args)
	}
	if err != nil {
		return run.Claim{}, err
	}
	entries, err := decodeEntries(r.table(2))
	return run.Claim{Lease: lease, Header: hashOf(r.table(0)).header(), Spec: []byte(r.text(1)), Entries: entries}, err
}

// errNoAttemptsLeft is how the claim script asks for a log entry with which to fail the run.
// That happens too rarely to send the entry with every claim.
var errNoAttemptsLeft = errors.New("the run has used up its attempts")

func (c *Consumer) giveUp(ctx context.Context, claimArgs []string) (reply, error) {
	reason := fmt.Sprintf("%d workers in a row stopped without making progress on this run", MaxAttempts)
	entry, err := failedEntry(reason)
	if err != nil {
		return nil, err
	}
	return c.store.eval(ctx, c.store.scripts.claim, append(claimArgs, entry, reason)...)
}

// Append stores an entry at a position, and ends or parks the run if the entry
// says so. It returns [run.ErrFenced] or [run.ErrDiverged] if it may not.
func (c *Consumer) Append(ctx context.Context, lease run.Lease, position int, e run.Entry) error {
	line, err := encodeEntry(e)
	if err != nil {
		return err
	}
	status, _ := e.Type.Ends()
	var failure run.Failure
	if status == run.Failed {
		if failure, err = run.Decode[run.Failure](e); err != nil {
			return err
		}
	}
	_, err = c.store.eval(ctx, c.store.scripts.append, string(lease.Run), lease.Token, strconv.Itoa(position), line,
		string(e.Type), strconv.Itoa(e.Round), strconv.Itoa(e.Usage.InputTokens), strconv.Itoa(e.Usage.OutputTokens),
		strconv.Itoa(e.Usage.CachedInputTokens), strconv.FormatFloat(e.Usage.CostUSD, 'f', -1, 64), string(status), failure.Error)
	return err
}

// Log returns the whole log of a run.
func (c *Consumer) Log(ctx context.Context, id run.ID) ([]run.Entry, error) {
	return c.store.Log(ctx, id)
}

// SetWaiting writes the run's waitingOn field, or clears it.
func (c *Consumer) SetWaiting(ctx context.Context, lease run.Lease, on string) error {
	_, err := c.store.evalWithTimeout(ctx, c.store.scripts.waiting, string(lease.Run), lease.Token, on)
	return err
}

// Renew extends the leases in one call, and returns the tokens that were revoked.
func (c *Consumer) Renew(ctx context.Context, leases []run.Lease) ([]string, error) {
	args := []string{c.name}
	for _, lease := range leases {
		args = append(args, string(lease.Run), lease.Token)
	}
	r, err := c.store.eval(ctx, c.store.scripts.renew, args...)
	if err != nil {
		return nil, err
	}
	tokens := r.table(0)
	revoked := make([]string, len(tokens))
	for i := range tokens {
		revoked[i] = tokens.text(i)
	}
	return revoked, nil
}

// Release hands a job to whichever worker has a free slot, at once.
func (c *Consumer) Release(ctx context.Context, lease run.Lease) error {
	// The job is marked as idle for this long, which is longer than any worker's lease and easy to
	// recognise in XPENDING.
	const abandoned = 24 * time.Hour
	return c.release(ctx, lease, abandoned)
}

// Postpone hands a job back, to be reclaimed after the length of one lease.
func (c *Consumer) Postpone(ctx context.Context, lease run.Lease) error {
	return c.release(ctx, lease, 0)
}

func (c *Consumer) release(ctx context.Context, lease run.Lease, idle time.Duration) error {
	_, err := c.store.evalWithTimeout(ctx, c.store.scripts.release, string(lease.Run), lease.EntryID, c.name, lease.Token, millis(idle))
	return err
}
