// Package brake decides which reconciles to delay, so that a controller cannot
// keep itself busy. It drops no write and no event, and knows three kinds of loop:
//
//   - An empty echo (echo.go) is the watch event of a write that only restamped a
//     time, or the like. The request that wrote is not woken by it until the refresh.
//   - A spin (spin.go, trail.go) is a request that is added to the work queue again and again,
//     although no event asked for it. Its passes are spaced out.
//   - Any other churn (holder.go) may be a state machine. Once an object has used up
//     its budget of writes, events that change only churning fields are held a while.
//
// A pass is one call of Reconcile. The package sees plain data: adapters tell it of
// events, of adds to a queue and of passes, and the ledger tells it of writes.
package brake

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/perkind"
)

// Limits are the settings of one kind.
type Limits struct {
	// Budget is how many writes may change an object, and how many passes a request
	// may spin, in quick succession.
	Budget int
	// MaxDelay is the longest that an event is held, or that a spin waits.
	MaxDelay time.Duration
}

// Defaults leave room for a state machine of 30 steps.
var Defaults = Limits{Budget: 30, MaxDelay: 30 * time.Second}

const (
	// refillInterval is how long it takes to earn back one unit of a budget.
	refillInterval = 5 * time.Second
	firstDelay     = 250 * time.Millisecond
	sweepInterval  = 5 * time.Second
)

// nextDelay returns the delay that follows the given one, which may be 0.
func (l Limits) nextDelay(delay time.Duration) time.Duration {
	return min(max(2*delay, firstDelay), l.MaxDelay)
}

func (l Limits) allowance() time.Duration { return time.Duration(l.Budget) * refillInterval }

// quietPeriod is how long a loop must have stopped to count as over.
func (l Limits) quietPeriod() time.Duration { return 2 * l.MaxDelay }

// Config describes a [Brake].
type Config struct {
	Limits perkind.Settings[Limits]
	// Refresh returns how long an empty echo of an object of this kind is withheld.
	Refresh func(schema.GroupKind) time.Duration
	// Disabled delays and reports nothing.
	Disabled bool
	// ObserveOnly reports what would be delayed, and delays nothing.
	ObserveOnly bool
	Cleaner     *cleanerr.Cleaner
	Logger      logr.Logger
}

// A Brake serves the informers and controllers of one manager. It is safe for concurrent use.
type Brake struct {
	config  Config
	budgets budgets
	reports *reporter

	// mu guards the maps below and each Controller's requests. No other lock is taken under it.
	mu      sync.Mutex
	stopped bool
	holders map[*Holder]bool
	// requests holds those of all controllers.
	requests map[*request]bool
	// writers holds the requests whose latest passes wrote to an object.
	writers map[ledger.Key]map[*request]bool
	// subjects holds, by their name, the objects that controllers reconcile.
	subjects map[types.NamespacedName][]subject
}

// New returns a brake. Call [Brake.Run], so that it forgets loops that have ended.
func New(config Config) *Brake {
	return &Brake{
		config:   config,
		budgets:  budgets{objects: map[types.UID]*budget{}, inFlight: map[ledger.Key][]*write{}},
		reports:  newReporter(config),
		holders:  map[*Holder]bool{},
		requests: map[*request]bool{},
		writers:  map[ledger.Key]map[*request]bool{},
		subjects: map[types.NamespacedName][]subject{},
	}
}

// Run frees what has expired, until ctx ends. It then releases the events that are
// held, and from there on the brake delays nothing.
func (b *Brake) Run(ctx context.Context) {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			b.sweep(false)
		case <-ctx.Done():
			b.sweep(true)
			return
		}
	}
}

func (b *Brake) sweep(stopped bool) {
	b.mu.Lock()
	b.stopped = stopped
	holders, requests := slices.Collect(maps.Keys(b.holders)), slices.Collect(maps.Keys(b.requests))
	b.mu.Unlock()
	for _, h := range holders {
		h.sweep(stopped)
	}
	for _, r := range requests {
		r.sweep(stopped)
	}
	b.budgets.sweep()
}

// active reports whether the brake is to look for loops.
func (b *Brake) active() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return !b.config.Disabled && !b.stopped
}

func (b *Brake) limits(kind schema.GroupKind) Limits { return *b.config.Limits.For(kind) }

// Sending notes that a write to the named object is about to be sent. The result
// must be called when the write has ended. pass is the pass that writes, which may
// be another brake's, or nil if that is not known.
func (b *Brake) Sending(pass *Pass, key ledger.Key) func(ledger.Outcome) {
	if !b.active() {
		return func(ledger.Outcome) {}
	}
	charge := b.budgets.sending(key, pass.causes())
	if !b.Owns(pass) {
		return charge
	}
	record := pass.sending(key)
	return func(outcome ledger.Outcome) {
		record(outcome)
		charge(outcome)
	}
}
