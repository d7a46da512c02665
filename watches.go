package statusquo

import (
	"cmp"
	"context"
	"runtime"
	"time"
	"weak"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo/internal/adapter/informer"
	"github.com/statusquo/statusquo/internal/adapter/reconciler"
	"github.com/statusquo/statusquo/internal/brake"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/noise"
	"github.com/statusquo/statusquo/internal/perkind"
)

// withWatches returns mgr with the brake in front of its informers' handlers and its controllers' reconcilers.
func withWatches(mgr manager.Manager, s *settings, observer informer.Observer) (*watchingManager, error) {
	b := brake.New(s.brakeConfig())
	unsubscribe := ledger.Process.Subscribe(listener{weak.Make(b)})
	runtime.AddCleanup(b, func(unsubscribe func()) { unsubscribe() }, unsubscribe)

	stopped := make(chan struct{})
	if err := mgr.Add(&watches{brake: b, unsubscribe: unsubscribe, stopped: stopped}); err != nil {
		unsubscribe()
		return nil, err
	}
	informers := informer.New(mgr.GetCache(), informer.Config{
		Brake:    b,
		Ledger:   ledger.Process,
		Observer: observer,
		Scheme:   mgr.GetScheme(),
		Mapper:   mgr.GetRESTMapper(),
		Logger:   s.logger,
	})
	return &watchingManager{
		Manager:     mgr,
		cache:       informers.WithInterfaces(),
		controllers: &reconciler.Adapter{Brake: b, Logger: s.logger},
		stopped:     stopped,
	}, nil
}

func (s *settings) brakeConfig() brake.Config {
	status := engine.ResolveStatus(perkind.Unwrap[engine.StatusOptions](s.status), s.observeOnly)
	return brake.Config{
		Limits:  perkind.Resolve(brake.Defaults, perkind.Unwrap[brake.Limits](s.brake)),
		Refresh: func(kind schema.GroupKind) time.Duration { return status.For(kind).RefreshAfter },
		Noise: func(kind schema.GroupKind) noise.Rules {
			// Options that make more writes count as changes say what to store, and not what is a loop.
			named := status.For(kind).Rules
			return noise.Rules{
				Cleaner:   cmp.Or(named.Cleaner, s.cleaner),
				Ignored:   named.Ignored,
				Unordered: named.Unordered,
				Messages:  named.Messages,
			}
		},
		Disabled:    s.disabled[Brake],
		ObserveOnly: s.observeOnly,
		Logger:      s.logger,
	}
}

type watchingManager struct {
	manager.Manager
	cache       cache.Cache
	controllers *reconciler.Adapter
	// stopped is closed when the manager stops.
	stopped <-chan struct{}
}

func (m *watchingManager) GetCache() cache.Cache { return m.cache }

func (m *watchingManager) Add(runnable manager.Runnable) error {
	return m.Manager.Add(m.controllers.Attach(runnable))
}

// watches is the runnable that stops the brake with its manager.
type watches struct {
	brake       *brake.Brake
	unsubscribe func()
	stopped     chan<- struct{}
}

// NeedLeaderElection is false, since informers run without it.
func (*watches) NeedLeaderElection() bool { return false }

func (w *watches) Start(ctx context.Context) error {
	w.brake.Run(ctx)
	w.unsubscribe()
	close(w.stopped)
	ledger.Process.DropStopped()
	return nil
}

// A listener passes on what the ledger tells of reads and writes. The ledger lives as long
// as the process, so its pointer is weak: a manager that is never started can be freed.
type listener struct{ brake weak.Pointer[brake.Brake] }

func (l listener) Reading(ctx context.Context, key ledger.Key) {
	if b := l.brake.Value(); b != nil {
		b.Reading(ctx, key)
	}
}

func (l listener) Skipping(ctx context.Context, key ledger.Key, deferred bool) {
	if b := l.brake.Value(); b != nil {
		b.Skipping(ctx, key, deferred)
	}
}

func (l listener) Sending(ctx context.Context, key ledger.Key) func(ledger.Outcome) {
	if b := l.brake.Value(); b != nil {
		return b.Sending(ctx, key)
	}
	return nil
}
