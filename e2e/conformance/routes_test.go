package conformance_test

import (
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo"
)

// A route is one way in which a controller reaches the server.
type route struct {
	name string
	// unstructured is the form of the objects that [run.empty] returns.
	unstructured bool
	// only is the one subject that the route can reach, if it cannot reach all.
	only *subject
	// takesTurns is set if passes alternate between two clients, each of which needs its own proofs.
	takesTurns bool
	// connect gives the run its clients, wrapped as its mode demands.
	connect func(*run)
}

// The routes through a manager's client.
var (
	typedCached          = route{name: "TypedCached", connect: cachingManager}
	typedUncached        = route{name: "TypedUncached", connect: uncachedManager}
	unstructuredCached   = route{name: "UnstructuredCached", unstructured: true, connect: cachingManager}
	unstructuredUncached = route{name: "UnstructuredUncached", unstructured: true, connect: uncachedManager}
)

func cachingManager(r *run) {
	original := r.startManager(client.CacheOptions{Unstructured: r.route.unstructured})
	// As a controller's watch would, this starts the informer through the wrapped cache.
	_, err := r.mgr.GetCache().GetInformer(r.ctx, r.empty())
	r.must(err)
	r.awaitWatch()
	r.cachedVersions = append(r.cachedVersions, func() string {
		obj := r.empty()
		r.must(client.IgnoreNotFound(original.GetCache().Get(r.ctx, r.key, obj)))
		return obj.GetResourceVersion()
	})
}

func uncachedManager(r *run) {
	var options client.CacheOptions // Unstructured objects are uncached by default.
	if !r.route.unstructured {
		options.DisableFor = []client.Object{r.empty()}
	}
	r.startManager(options)
}

// startManager gives the run a manager, and returns that manager as it was before wrapping.
func (r *run) startManager(cache client.CacheOptions) manager.Manager {
	original := r.env.NewManager(func(o *manager.Options) {
		o.Client.Cache = &cache
		if r.scenario.manager != nil {
			r.scenario.manager(r, o)
		}
	})
	r.mgr = original
	if r.mode != unwrapped {
		r.mgr = statusquo.Wrap(original, r.options()...)
	}
	r.nextClient, r.stop = r.mgr.GetClient, r.env.Start(r.mgr)
	return original
}
