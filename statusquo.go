// Package statusquo stops Kubernetes controllers and Crossplane providers from
// looping on their own noise, with one line:
//
//	mgr = statusquo.Wrap(mgr)
//
// An error holds a request id, the controller writes it to status, and the write
// starts the next reconcile. [Wrap] has three lines of defence against such
// loops: it tells noise from meaning (packages cleanerr and conditions), it sends
// nothing when nothing meaningful changed (packages statuswriter and dependent),
// and it slows the reconciles that any other churn starts. No real change is lost.
package statusquo

import (
	"slices"

	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo/dependent"
	folding "github.com/statusquo/statusquo/internal/adapter/recorder"
	"github.com/statusquo/statusquo/internal/baseline"
	"github.com/statusquo/statusquo/internal/brake"
	"github.com/statusquo/statusquo/internal/gate"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/perkind"
	"github.com/statusquo/statusquo/internal/rollout"
	"github.com/statusquo/statusquo/statuswriter"
)

// Wrap returns mgr with these changes, for every controller set up with it:
//   - GetClient skips status writes that change nothing meaningful, as
//     [statuswriter.WrapClient] does, and server-side applies that change nothing,
//     as [dependent.WrapClient] does.
//   - GetCache has the brake in front of its informers' handlers: see [Budget].
//     It also wakes a controller when text that was held back is due to be written.
//   - The Event recorders fold Events that differ only in noise into one.
//
// Call it before anything takes the client or the cache from mgr. It starts no
// informer, needs no new permission and installs no predicate. Wrapping a wrapped
// manager adds opts to the earlier options, and doubles nothing.
//
// If the environment variable STATUSQUO_MODE is "off", Wrap returns mgr itself.
// If it is "observe", that has the effect of [ObserveOnly].
func Wrap(mgr manager.Manager, opts ...Option) manager.Manager {
	if mgr == nil {
		panic("statusquo.Wrap: the manager is nil")
	}
	if earlier, ok := mgr.(interface{ unwrap() *wrapped }); ok {
		mgr, opts = earlier.unwrap().Manager, slices.Concat(earlier.unwrap().opts, opts)
	}
	mode := rollout.FromEnvironment()
	if mode == rollout.Off {
		return mgr
	}
	s := resolve(opts)
	s.observeOnly = s.observeOnly || mode == rollout.Observe

	reader := baseline.NewReader(mgr.GetClient(), mgr.GetCache())
	b := brake.New(brake.Config{
		Ledger: ledger.Process, Mapper: mgr.GetRESTMapper(), Scope: ledger.ScopeOf(mgr.GetRESTMapper()),
		Limits:   perkind.Resolve(brake.Defaults, perkind.Unwrap[brake.Limits](s.brake)),
		Disabled: s.disabled[Brake], ObserveOnly: s.observeOnly,
		Cleaner: s.cleaner, Logger: mgr.GetLogger().WithName("statusquo"),
	})
	if err := mgr.Add(b); err != nil {
		b.Logger.Error(err, "Cannot wrap a manager that takes no more runnables")
		return mgr
	}
	tracked := gate.New(mgr.GetClient(), reader)
	w := &wrapped{
		Manager: mgr, opts: slices.Clone(opts),
		client: s.wrapClient(tracked), apiReader: tracked.Observing(mgr.GetAPIReader()),
		cache: b.WrapCache(mgr.GetCache(), mgr.GetScheme(), reader),
	}
	if s.observeOnly || s.disabled[EventFolding] || s.disabled[Masking] {
		return w
	}
	return withFolding(w, folding.NewFolder(mgr.GetScheme(), s.cleaner), mgr.GetEventRecorder)
}

func (s *settings) wrapClient(c client.Client) client.Client {
	var status []statuswriter.Option
	dependents := []dependent.Option{dependent.SkipUpdates(false)}
	if s.cleaner != nil {
		status = append(status, statuswriter.WithCleaner(s.cleaner))
	}
	if s.disabled[Masking] {
		status = append(status, statuswriter.CompareExactly())
	}
	if s.observeOnly {
		status, dependents = append(status, statuswriter.ObserveOnly()), append(dependents, dependent.ObserveOnly())
	}
	if !s.disabled[StatusSkipping] {
		c = statuswriter.WrapClient(c, append(status, s.status...)...)
	}
	if !s.disabled[DependentSkipping] {
		c = dependent.WrapClient(c, append(dependents, s.dependents...)...)
	}
	return c
}

// wrapped embeds the upstream interface, which grows between releases.
type wrapped struct {
	manager.Manager
	opts      []Option
	client    client.Client
	apiReader client.Reader
	cache     cache.Cache
}

func (w *wrapped) unwrap() *wrapped            { return w }
func (w *wrapped) GetClient() client.Client    { return w.client }
func (w *wrapped) GetAPIReader() client.Reader { return w.apiReader }
func (w *wrapped) GetCache() cache.Cache       { return w.cache }

// foldingManager has a type parameter because GetEventRecorder's result type
// differs between releases of controller-runtime.
type foldingManager[R events.EventRecorder] struct {
	*wrapped
	folder      *folding.Folder
	getRecorder func(string) R
}

func withFolding[R events.EventRecorder](w *wrapped, folder *folding.Folder, getRecorder func(string) R) *foldingManager[R] {
	return &foldingManager[R]{wrapped: w, folder: folder, getRecorder: getRecorder}
}

func (m *foldingManager[R]) GetEventRecorder(name string) R {
	return folding.Series(m.folder, name, m.getRecorder(name))
}

// GetEventRecorderFor is deprecated upstream. The assertion lets this compile
// after its removal, when nothing can call it any more.
func (m *foldingManager[R]) GetEventRecorderFor(name string) record.EventRecorder {
	upstream := m.Manager.(interface {
		GetEventRecorderFor(string) record.EventRecorder
	})
	return m.folder.Core(name, upstream.GetEventRecorderFor(name))
}
