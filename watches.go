package statusquo

import (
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
	"github.com/statusquo/statusquo/internal/perkind"
	"github.com/statusquo/statusquo/internal/wakeup"
)

// withWatches returns mgr with the brake in front of its informers' handlers and its
// controllers' queues, and with wake-ups for writes that are due.
func withWatches(mgr manager.Manager, s *settings, observer informer.Observer) (manager.Manager, error) {
	status := engine.ResolveStatus(perkind.Unwrap[engine.StatusOptions](s.status), s.observeOnly)
	w := &watches{wakeups: wakeup.New(ledger.Process.Deferred), observeOnly: s.observeOnly}
	w.brake = brake.New(brake.Config{
		Limits:   perkind.Resolve(brake.Defaults, perkind.Unwrap[brake.Limits](s.brake)),
		Refresh:  func(kind schema.GroupKind) time.Duration { return status.For(kind).RefreshAfter },
		Disabled: s.disabled[Brake], ObserveOnly: s.observeOnly,
		Cleaner: s.cleaner, Logger: s.logger,
	})
	w.informers = informer.New(mgr.GetCache(), informer.Config{
		Brake: w.brake, Ledger: ledger.Process, Wakeups: w.wakeups, Observer: observer,
		Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), Logger: s.logger,
	})
	w.unsubscribe = ledger.Process.Subscribe(listener{weak.Make(w)})
	runtime.AddCleanup(w, func(unsubscribe func()) { unsubscribe() }, w.unsubscribe)
	if err := mgr.Add(w); err != nil {
		w.unsubscribe()
		return nil, err
	}
	return &watchingManager{
		Manager: mgr, watches: w, cache: w.informers.WithInterfaces(),
		controllers: &reconciler.Adapter{Brake: w.brake, Logger: s.logger},
	}, nil
}

type watchingManager struct {
	manager.Manager
	watches     *watches
	cache       cache.Cache
	controllers *reconciler.Adapter
}

func (m *watchingManager) GetCache() cache.Cache { return m.cache }

func (m *watchingManager) Add(runnable manager.Runnable) error {
	m.controllers.Attach(runnable)
	return m.Manager.Add(runnable)
}

// watches is the runnable that stops the brake and the wake-ups with their manager.
type watches struct {
	brake       *brake.Brake
	wakeups     *wakeup.Schedule
	informers   *informer.Cache
	observeOnly bool
	unsubscribe func()
}

// NeedLeaderElection is false, since informers run without it.
func (*watches) NeedLeaderElection() bool { return false }

func (w *watches) Start(ctx context.Context) error {
	w.brake.Run(ctx)
	w.unsubscribe()
	w.wakeups.Stop()
	return nil
}

// A listener passes on what the ledger tells of writes. The ledger lives as long as
// the process, so its pointer is weak: a manager that is never started can be freed.
type listener struct{ watches weak.Pointer[watches] }

func (l listener) Sending(ctx context.Context, key ledger.Key) func(ledger.Outcome) {
	w := l.watches.Value()
	if w == nil {
		return nil
	}
	if pass := reconciler.PassOf(ctx); w.brake.Owns(pass) || w.informers.Watches(key.Resource) {
		return w.brake.Sending(pass, key)
	}
	return nil
}

func (l listener) Deferred(ctx context.Context, o ledger.Object, refreshAt time.Time) {
	w := l.watches.Value()
	if w == nil || w.observeOnly {
		return
	}
	switch pass := reconciler.PassOf(ctx); {
	case w.brake.Owns(pass):
		w.wakeups.Add(o, refreshAt, pass.Waker())
	case pass == nil && w.informers.Watches(o.Resource):
		w.wakeups.Add(o, refreshAt, w.informers)
	}
}
