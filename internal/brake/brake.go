package brake

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/brake/pace"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/noise"
	"github.com/statusquo/statusquo/internal/perkind"
)

// Limits are the settings of one kind.
type Limits struct {
	// Budget scales how many passes each rule allows before it delays any.
	Budget int
	// MaxDelay is the longest time between two passes that nothing asked for.
	MaxDelay time.Duration
}

// Defaults are the limits of a user who has set none.
var Defaults = Limits{Budget: pace.DefaultBudget, MaxDelay: 30 * time.Second}

// Config describes a [Brake].
type Config struct {
	Limits perkind.Settings[Limits]
	// Refresh returns the longest time for which an echo of this kind is held.
	Refresh func(schema.GroupKind) time.Duration
	// Noise returns what counts as noise in objects of this kind.
	Noise func(schema.GroupKind) noise.Rules
	// Disabled delays and reports nothing.
	Disabled bool
	// ObserveOnly reports what would be delayed, and delays nothing.
	ObserveOnly bool
	Logger      logr.Logger
}

const (
	sweepInterval = 5 * time.Second
	// maxRecords bounds the requests, and the objects, that are remembered. Those beyond it are not delayed.
	maxRecords = 100_000
)

// A Brake serves the controllers of one manager. It is safe for concurrent use.
type Brake struct {
	config Config

	// mu guards the rest, and the fields of every controller, watch, request, pass and
	// object. No handler, logger or comparison of objects runs under it.
	mu sync.Mutex
	// off is set if the brake is disabled, or has stopped.
	off      bool
	requests map[requestKey]*request
	// polls holds the next timer of each request that has expired before it. A later delay must
	// not lose that timer, and most objects are in this state most of the time.
	polls map[requestDigest]time.Time
	// running holds the passes that have begun and not ended, by their ID.
	running map[uint64]*Pass
	// objects holds what recent passes have written.
	objects map[ledger.Key]*object
	// news holds when something last happened to each topic.
	news    map[topic]time.Time
	reports *reporter
}

// New returns a brake. It frees memory only while [Brake.Run] runs.
func New(config Config) *Brake {
	return &Brake{
		config:   config,
		off:      config.Disabled,
		requests: map[requestKey]*request{},
		polls:    map[requestDigest]time.Time{},
		running:  map[uint64]*Pass{},
		objects:  map[ledger.Key]*object{},
		news:     map[topic]time.Time{},
		reports:  newReporter(config),
	}
}

// Run frees what has expired, until ctx ends. From there on the brake delays nothing. It
// does not deliver the echoes that it holds, since their controllers are stopping too.
func (b *Brake) Run(ctx context.Context) {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			b.sweep()
		case <-ctx.Done():
			b.stop()
			return
		}
	}
}

func (b *Brake) sweep() {
	b.mu.Lock()
	defer b.mu.Unlock()

	now := time.Now()
	for key, r := range b.requests {
		b.reports.review(r, now)
		if r.hasExpired(now) && !r.timers.earliest.IsZero() {
			b.polls[key.digest()] = r.timers.earliest
		}
	}
	b.polls = without(b.polls, func(timer time.Time) bool { return now.Sub(timer) > rememberReader })
	b.requests = without(b.requests, func(r *request) bool { return r.hasExpired(now) })
	b.objects = without(b.objects, func(o *object) bool { return o.hasExpired(now) })
	b.news = without(b.news, func(at time.Time) bool { return now.Sub(at) > rememberNews })
}

func (b *Brake) stop() {
	b.mu.Lock()
	defer b.mu.Unlock()

	for _, r := range b.requests {
		r.echoes.endWait()
		b.reports.close(r)
	}
	b.off = true
	b.requests = nil
	b.polls = nil
	b.objects = nil
	b.news = nil
	clear(b.running)
}

// without deletes the expired entries. A map never shrinks, so if most have gone it returns a new one.
func without[K comparable, V any](m map[K]V, expired func(V) bool) map[K]V {
	before := len(m)
	maps.DeleteFunc(m, func(_ K, value V) bool { return expired(value) })
	if len(m) < before-len(m) {
		return maps.Collect(maps.All(m))
	}
	return m
}

func (b *Brake) limits(kind schema.GroupKind) Limits { return *b.config.Limits.For(kind) }
