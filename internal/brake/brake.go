// Package brake slows the reconciles that an object's own churn starts.
//
// Masks cannot know every id, and many loops are not text at all. The brake
// needs no knowledge of the noise. It sits between informers and their handlers,
// and once this process has changed an object more often than its budget allows,
// it delays the update events that change only fields which are churning
// already. It drops no write and loses no event.
package brake

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/perkind"
)

// Limits are the settings of one kind.
type Limits struct {
	// Budget is how many writes may change an object in quick succession.
	Budget int
	// MaxDelay is the longest that an event is held.
	MaxDelay time.Duration
}

// Defaults leave room for a state machine of 30 steps.
var Defaults = Limits{Budget: 30, MaxDelay: 30 * time.Second}

// Config describes a [Brake].
type Config struct {
	Ledger *ledger.Ledger
	// Scope is that of the manager's client.
	Scope  ledger.Scope
	Mapper meta.RESTMapper
	Limits perkind.Settings[Limits]
	// Disabled leaves only the wake-ups and the ledger's housekeeping.
	Disabled bool
	// ObserveOnly reports what would be held, and holds nothing.
	ObserveOnly bool
	Cleaner     *cleanerr.Cleaner
	Logger      logr.Logger
}

// A Brake serves all the informers of one manager.
type Brake struct {
	Config

	mu       sync.Mutex
	stopped  bool
	handlers map[schema.GroupResource][]*handler
	// engaged counts the handlers that hold an object's events, so that the log
	// and the gauge speak of each object once.
	engaged       map[types.UID]int
	alarms        map[types.UID]*alarm
	stopListening func()
}

// New returns a brake, which must be added to the manager so that it stops with it.
func New(config Config) *Brake {
	return &Brake{
		Config:   config,
		handlers: map[schema.GroupResource][]*handler{},
		engaged:  map[types.UID]int{},
		alarms:   map[types.UID]*alarm{},
	}
}

// NeedLeaderElection is false, since informers run without it.
func (*Brake) NeedLeaderElection() bool { return false }

// Start waits for the manager to stop. It then delivers what is held and stops
// all timers, and from there on every event passes at once.
func (b *Brake) Start(ctx context.Context) error {
	<-ctx.Done()
	b.mu.Lock()
	b.stopped = true
	handlers := b.handlers
	b.handlers = nil
	b.fallSilent()
	b.mu.Unlock()
	for _, list := range handlers {
		for _, h := range list {
			h.release()
		}
	}
	return nil
}

func (b *Brake) add(h *handler) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stopped {
		return false
	}
	if b.stopListening == nil {
		b.stopListening = b.Ledger.Subscribe(b)
	}
	b.handlers[h.source.resource] = append(b.handlers[h.source.resource], h)
	return true
}

// remove detaches the chosen handlers of a kind, which get no further event.
func (b *Brake) remove(kind schema.GroupResource, chosen func(*handler) bool) {
	var kept, removed []*handler
	b.mu.Lock()
	for _, h := range b.handlers[kind] {
		if chosen(h) {
			removed = append(removed, h)
		} else {
			kept = append(kept, h)
		}
	}
	if len(kept) > 0 {
		b.handlers[kind] = kept
	} else {
		delete(b.handlers, kind)
		b.clearAlarms(func(a *alarm) bool { return a.object.Resource == kind })
	}
	if len(b.handlers) == 0 {
		b.fallSilent()
	}
	b.mu.Unlock()
	for _, h := range removed {
		h.close()
	}
}
