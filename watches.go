package statusquo

import (
	"cmp"
	"context"
	"time"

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
	stopped := make(chan struct{})
	if err := mgr.Add(&watches{brake: b, stopped: stopped}); err != nil {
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

// watches is the runnable that starts and stops the brake with its manager.
type watches struct {
	brake   *brake.Brake
	stopped chan<- struct{}
}

// NeedLeaderElection is false, since informers run without it.
func (*watches) NeedLeaderElection() bool { return false }

func (w *watches) Start(ctx context.Context) error {
	// The ledger lives as long as the process, and must not keep a manager that is never started.
	unsubscribe := ledger.Process.Subscribe(w.brake)
	w.brake.Run(ctx)
	unsubscribe()
	close(w.stopped)
	ledger.Process.DropStopped()
	return nil
}
