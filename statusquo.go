// Package statusquo stops Kubernetes controllers and Crossplane providers from
// looping on their own noise, with one line:
//
//	mgr = statusquo.Wrap(mgr)
//
// An error holds a request id, the controller writes it to status, and the write
// starts the next reconcile. [Wrap] skips a write that changes nothing, sends one that
// changes only noise late, and slows a controller that still keeps itself busy. A real
// change is sent at once.
package statusquo

import (
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	clientadapter "github.com/statusquo/statusquo/internal/adapter/client"
	"github.com/statusquo/statusquo/internal/methods"
	"github.com/statusquo/statusquo/internal/rollout"
)

// Wrap returns mgr with these changes, for every controller set up with it:
//   - GetClient skips status writes that change nothing and defers those that change
//     only noise, as [statuswriter.WrapClient] does. It skips other writes that change
//     nothing, as [dependent.WrapClient] does.
//   - GetConfig and GetHTTPClient make clients that do the same: see [WrapConfig].
//   - Add and GetCache put the brake in front of a controller's reconciler and its event
//     handlers: see [Budget].
//   - The Event recorders give a Warning that repeats but for noise its first text, so
//     that client-go counts the repeats in one Event.
//
// Call it before anything takes the client or the cache from mgr. It starts no informer
// and installs no predicate, and its only requests are the controller's own. Wrapping a wrapped
// manager adds opts to the earlier options, and doubles nothing. If mgr or its client
// is of a type of your own, the result lacks that type's extra methods, and Wrap logs them.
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
	s := resolve(opts, mode)
	if !s.hasLogger {
		s.logger = mgr.GetLogger().WithName("statusquo")
	}

	c := clientadapter.Wrap(mgr.GetClient())
	c.UseCache(mgr.GetCache())
	c.Engine = s.engine(c.Engine)
	c.Reporter = s.reporter()
	c.Reading = clientadapter.Passive
	watching, err := withWatches(mgr, s, c)
	if err != nil {
		s.logger.Error(err, "Cannot wrap a manager that takes no more runnables")
		return mgr
	}
	c.Engine.Stopped = watching.stopped
	t := s.transport()
	t.Engine.Stopped = watching.stopped
	t.Cached = c.Cached
	result := withRecorders(&wrapped{
		Manager: watching, original: mgr, opts: slices.Clone(opts),
		client: c.WithInterfaces(), apiReader: c.APIReader(mgr.GetAPIReader()),
		config:     sync.OnceValue(func() *rest.Config { return withTransport(mgr.GetConfig(), t) }),
		httpClient: sync.OnceValue(func() *http.Client { return httpClientWithTransport(mgr.GetHTTPClient(), t) }),
	}, s)
	logHiddenMethods(s.logger, mgr, result)
	logHiddenMethods(s.logger, mgr.GetClient(), result.GetClient())
	return result
}

// logHiddenMethods explains why a type assertion on wrapper may fail. What
// controller-runtime's own types have beyond their interfaces is not meant for use.
func logHiddenMethods(logger logr.Logger, value, wrapper any) {
	if value == nil || strings.HasPrefix(methods.PackageOf(value), "sigs.k8s.io/controller-runtime/") {
		return
	}
	if hidden := methods.Hidden(value, wrapper); len(hidden) > 0 {
		logger.Info("Wrap hides some methods of this manager or client; call them on the value that is not wrapped",
			"type", reflect.TypeOf(value).String(), "methods", hidden)
	}
}

// wrapped embeds the upstream interface, which grows between releases.
type wrapped struct {
	manager.Manager
	// original is the manager that Wrap was given.
	original   manager.Manager
	opts       []Option
	client     client.Client
	apiReader  client.Reader
	config     func() *rest.Config
	httpClient func() *http.Client
}

func (w *wrapped) unwrap() *wrapped            { return w }
func (w *wrapped) GetClient() client.Client    { return w.client }
func (w *wrapped) GetAPIReader() client.Reader { return w.apiReader }
func (w *wrapped) GetConfig() *rest.Config     { return w.config() }
func (w *wrapped) GetHTTPClient() *http.Client { return w.httpClient() }
