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

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo/dependent"
	"github.com/statusquo/statusquo/internal/baseline"
	"github.com/statusquo/statusquo/internal/gate"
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
		mgr, opts = earlier.unwrap().original, slices.Concat(earlier.unwrap().opts, opts)
	}
	mode := rollout.FromEnvironment()
	if mode == rollout.Off {
		return mgr
	}
	s := resolve(opts)
	s.observeOnly = s.observeOnly || mode == rollout.Observe
	if !s.hasLogger {
		s.logger = mgr.GetLogger().WithName("statusquo")
	}

	reader := baseline.NewReader(mgr.GetClient(), mgr.GetCache())
	watching, err := withWatches(mgr, s, reader)
	if err != nil {
		s.logger.Error(err, "Cannot wrap a manager that takes no more runnables")
		return mgr
	}
	tracked := gate.New(mgr.GetClient(), reader)
	w := &wrapped{
		Manager: watching, original: mgr, opts: slices.Clone(opts),
		client: s.wrapClient(tracked), apiReader: tracked.Observing(mgr.GetAPIReader()),
	}
	return withRecorders(w, s)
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
	// original is the manager that Wrap was given.
	original  manager.Manager
	opts      []Option
	client    client.Client
	apiReader client.Reader
}

func (w *wrapped) unwrap() *wrapped            { return w }
func (w *wrapped) GetClient() client.Client    { return w.client }
func (w *wrapped) GetAPIReader() client.Reader { return w.apiReader }
