package statusquo

import (
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo/internal/brake"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/perkind"
)

// An informerObserver is told which informers run, in all of the cache's namespaces.
type informerObserver interface {
	InformerStarted(client.Object)
	InformerRemoved(client.Object)
}

// withWatches returns mgr with the brake in front of its informers' handlers.
func withWatches(mgr manager.Manager, s *settings, observer informerObserver) (manager.Manager, error) {
	b := brake.New(brake.Config{
		Ledger: ledger.Process, Mapper: mgr.GetRESTMapper(), Scope: ledger.ScopeOf(mgr.GetRESTMapper()),
		Limits:   perkind.Resolve(brake.Defaults, perkind.Unwrap[brake.Limits](s.brake)),
		Disabled: s.disabled[Brake], ObserveOnly: s.observeOnly,
		Cleaner: s.cleaner, Logger: s.logger,
	})
	if err := mgr.Add(b); err != nil {
		return nil, err
	}
	return &watchingManager{Manager: mgr, cache: b.WrapCache(mgr.GetCache(), mgr.GetScheme(), observer)}, nil
}

type watchingManager struct {
	manager.Manager
	cache cache.Cache
}

func (m *watchingManager) GetCache() cache.Cache { return m.cache }
