package permits

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/redis/go-redis/v9"

	"delibera/internal/store"
)

// probeLease is short, because a worker that dies in a probe holds up the next for this long.
const probeLease = 3 * time.Second

// extendProbe sets the time that is left to a probe, if it is still the caller's. Zero ends it.
const extendProbe = `if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end return 1`

// Probes lets one call at a time, of all workers', go to a provider that is paused.
type Probes struct {
	db     *store.DB
	extend *redis.Script
}

// NewProbes returns the probes of the installation in db.
func NewProbes(db *store.DB) *Probes { return &Probes{db: db, extend: redis.NewScript(extendProbe)} }

// Begin reports whether the caller may probe the provider now. If so, no other may until it calls end.
func (p *Probes) Begin(ctx context.Context, provider string) (end func(), ok bool) {
	key, token := p.db.Keys.Permits+provider+":probe", rand.Text()
	ctx = context.WithoutCancel(ctx)
	brief, cancel := context.WithTimeout(ctx, probeLease)
	defer cancel()
	if taken, err := p.db.Client.SetNX(brief, key, token, probeLease).Result(); err != nil || !taken {
		return nil, false
	}
	extend := func(by time.Duration) {
		ctx, cancel := context.WithTimeout(ctx, probeLease)
		defer cancel()
		_ = p.extend.Run(ctx, p.db.Client, []string{key}, token, by.Milliseconds()).Err() // at worst, two probes overlap
	}
	ended := make(chan struct{})
	go func() {
		for {
			select {
			case <-time.After(probeLease / 3):
				extend(probeLease)
			case <-ended:
				extend(0)
				return
			}
		}
	}()
	return func() { close(ended) }, true
}
