package conformance_test

import (
	"reflect"
	"testing"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// interfaces are those that a controller might assert of something that a manager gave it.
var interfaces = []reflect.Type{
	reflect.TypeFor[manager.Manager](),
	reflect.TypeFor[manager.Runnable](),
	reflect.TypeFor[manager.LeaderElectionRunnable](),
	reflect.TypeFor[cluster.Cluster](),
	reflect.TypeFor[client.Client](),
	reflect.TypeFor[client.WithWatch](),
	reflect.TypeFor[client.FieldIndexer](),
	reflect.TypeFor[client.SubResourceClient](),
	reflect.TypeFor[cache.Cache](),
	reflect.TypeFor[cache.Informer](),
	reflect.TypeFor[toolscache.SharedInformer](),
	reflect.TypeFor[toolscache.SharedIndexInformer](),
	reflect.TypeFor[record.EventRecorder](),
	reflect.TypeFor[record.EventRecorderLogger](),
	reflect.TypeFor[events.EventRecorder](),
	reflect.TypeFor[events.EventRecorderLogger](),
	reflect.TypeFor[events.AnnotatedEventRecorder](),
}

func noteInterfaces(r *run) {
	informer, err := r.mgr.GetCache().GetInformer(r.ctx, &harness.Widget{})
	r.must(err)
	informerForKind, err := r.mgr.GetCache().GetInformerForKind(r.ctx, harness.WidgetGVK)
	r.must(err)
	values := map[string]any{
		"manager": r.mgr, "client": r.client, "status writer": r.client.Status(), "subresource client": r.client.SubResource("status"),
		"API reader": r.mgr.GetAPIReader(), "cache": r.mgr.GetCache(), "field indexer": r.mgr.GetFieldIndexer(),
		"informer": informer, "informer for a kind": informerForKind,
		"recorder":      r.mgr.GetEventRecorder("test"),
		"core recorder": r.mgr.GetEventRecorderFor("test"), //nolint:staticcheck // Most controllers still use it.
	}
	implemented := map[string]bool{}
	for name, value := range values {
		for _, i := range interfaces {
			if reflect.TypeOf(value).Implements(i) {
				implemented[name+" is a "+i.String()] = true
			}
		}
	}
	r.note("interfaces", implemented)

	// client-go finds the TLS settings for an upgrade, and idle connections to close, by unwrapping.
	transport, err := rest.TransportFor(r.mgr.GetConfig())
	r.must(err)
	for {
		wrapper, ok := transport.(utilnet.RoundTripperWrapper)
		if !ok {
			break
		}
		transport = wrapper.WrappedRoundTripper()
	}
	_, reachedTheHarness := transport.(harness.RoundTripperFunc)
	r.note("the transport unwraps", reachedTheHarness)
}

func TestInterfaces(t *testing.T) {
	const reason = "A wrapped value has the interfaces of the value that it wraps: no fewer, and none that it cannot serve."
	check(t, map[string]scenario{
		"OneCache": {
			reason: reason, subject: widgets, steps: noteInterfaces,
			manager: func(_ *run, o *manager.Options) {
				// With no list of namespaces, the cache hands out client-go's own informers.
				o.Cache.DefaultNamespaces = nil
			},
		},
		"CacheForEachNamespace": {reason: reason, subject: widgets, steps: noteInterfaces},
		"ClientWithWatch": {
			reason: reason, subject: widgets, steps: noteInterfaces,
			manager: func(_ *run, o *manager.Options) {
				o.NewClient = func(cfg *rest.Config, options client.Options) (client.Client, error) {
					return client.NewWithWatch(cfg, options)
				}
			},
		},
	}, typedCached)
}
