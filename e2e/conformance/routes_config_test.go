package conformance_test

import (
	"context"
	"encoding/json"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/statusquo/statusquo"
)

// The routes through statusquo.WrapConfig.
var (
	configClient = route{name: "ConfigClient", connect: func(r *run) { r.use(r.newClient(r.config())) }}
	// clientForEachPass wraps the config anew as well, as a provider does that reads it from a Secret.
	clientForEachPass = route{name: "ClientForEachPass", unstructured: true, connect: func(r *run) {
		r.nextClient = func() client.Client { return r.newClient(r.config()) }
	}}
	dynamicInformer = route{name: "DynamicInformer", unstructured: true, connect: func(r *run) {
		cfg := r.config()
		c := dynamic.NewForConfigOrDie(cfg)
		api := dynamicAPI(r, c)
		api.get = r.getFrom(dynamicinformer.NewFilteredDynamicInformer(c, r.resource(), r.key.Namespace, 0, nil, nil).Informer())
		r.use(api.asClient(r, cfg))
	}}
	// mixed takes turns between the manager's client and a dynamic client made from the manager's config.
	mixed = route{name: "Mixed", unstructured: true, takesTurns: true, connect: func(r *run) {
		cachingManager(r)
		cfg := r.mgr.GetConfig()
		api := dynamicAPI(r, dynamic.NewForConfigOrDie(cfg))
		api.get = func(ctx context.Context) (runtime.Object, error) {
			obj := r.empty()
			return obj, r.mgr.GetCache().Get(ctx, r.key, obj)
		}
		this, other := api.asClient(r, cfg), r.mgr.GetClient()
		r.nextClient = func() client.Client {
			this, other = other, this
			return this
		}
	}}
)

// config returns the controller's config, wrapped as the mode demands.
func (r *run) config() *rest.Config {
	if r.mode == unwrapped {
		return rest.CopyConfig(r.env.Config)
	}
	return statusquo.WrapConfig(r.env.Config, r.options()...)
}

func (r *run) use(c client.Client) { r.nextClient = func() client.Client { return c } }

func (r *run) newClient(cfg *rest.Config) client.WithWatch {
	c, err := client.NewWithWatch(cfg, client.Options{Scheme: r.env.Scheme, Mapper: r.env.Mapper})
	r.must(err)
	return c
}

func (r *run) resource() schema.GroupVersionResource {
	gvk := r.scenario.subject.gvk
	mapping, err := r.env.Mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	r.must(err)
	return mapping.Resource
}

// getFrom starts informer, and returns a function that reads the subject from it.
func (r *run) getFrom(informer toolscache.SharedInformer) func(context.Context) (runtime.Object, error) {
	go informer.RunWithContext(r.ctx)
	cached := func() client.Object {
		item, _, _ := informer.GetStore().GetByKey(r.key.String())
		obj, _ := item.(client.Object)
		return obj
	}
	r.cachedVersions = append(r.cachedVersions, func() string {
		if obj := cached(); obj != nil {
			return obj.GetResourceVersion()
		}
		return ""
	})
	r.catchUp()
	r.awaitWatch()
	return func(context.Context) (runtime.Object, error) { return cached(), nil }
}

// A clientGoAPI is what scenarios need of one of client-go's clients. All of it is about the subject.
type clientGoAPI struct {
	get    func(context.Context) (runtime.Object, error)
	update func(ctx context.Context, obj client.Object, options metav1.UpdateOptions, subresource ...string) (runtime.Object, error)
	patch  func(ctx context.Context, t types.PatchType, data []byte, options metav1.PatchOptions, subresource ...string) (runtime.Object, error)
}

func dynamicAPI(r *run, c dynamic.Interface) clientGoAPI {
	resource := c.Resource(r.resource()).Namespace(r.key.Namespace)
	return clientGoAPI{
		update: func(ctx context.Context, obj client.Object, options metav1.UpdateOptions, subresource ...string) (runtime.Object, error) {
			u := &unstructured.Unstructured{}
			r.must(r.env.Scheme.Convert(obj, u, nil))
			return resource.Update(ctx, u, options, subresource...)
		},
		patch: func(ctx context.Context, t types.PatchType, data []byte, options metav1.PatchOptions, subresource ...string) (runtime.Object, error) {
			return resource.Patch(ctx, r.key.Name, t, data, options, subresource...)
		},
	}
}

// asClient lets scenarios, which speak controller-runtime, drive api. Creates, lists
// and deletes go through a client of their own, made from cfg.
func (api clientGoAPI) asClient(r *run, cfg *rest.Config) client.Client {
	// into returns a function that takes a call's results, and leaves them in the caller's argument.
	into := func(target any) func(runtime.Object, error) error {
		return func(result runtime.Object, err error) error {
			if err != nil {
				return err
			}
			if _, isObject := target.(runtime.Object); isObject && !isUnstructured(target) {
				reflect.ValueOf(target).Elem().SetZero()
			}
			result = result.DeepCopyObject()
			result.GetObjectKind().SetGroupVersionKind(r.scenario.subject.gvk)
			return json.Unmarshal([]byte(r.encode(result)), target)
		}
	}
	patch := func(ctx context.Context, obj client.Object, p client.Patch, options *client.PatchOptions, subresource ...string) error {
		data, err := p.Data(obj)
		r.must(err)
		return into(obj)(api.patch(ctx, p.Type(), data, *options.AsPatchOptions(), subresource...))
	}
	// This is all that client-go's Apply methods do.
	apply := func(ctx context.Context, config runtime.ApplyConfiguration, options *client.ApplyOptions, subresource ...string) error {
		return into(config)(api.patch(ctx, types.ApplyPatchType, []byte(r.encode(config)), *options.AsPatchOptions(), subresource...))
	}
	return interceptor.NewClient(r.newClient(cfg), interceptor.Funcs{
		Get: func(ctx context.Context, _ client.WithWatch, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
			return into(obj)(api.get(ctx))
		},
		Update: func(ctx context.Context, _ client.WithWatch, obj client.Object, opts ...client.UpdateOption) error {
			return into(obj)(api.update(ctx, obj, *(&client.UpdateOptions{}).ApplyOptions(opts).AsUpdateOptions()))
		},
		SubResourceUpdate: func(ctx context.Context, _ client.Client, name string, obj client.Object, opts ...client.SubResourceUpdateOption) error {
			return into(obj)(api.update(ctx, obj, *(&client.SubResourceUpdateOptions{}).ApplyOptions(opts).AsUpdateOptions(), name))
		},
		Patch: func(ctx context.Context, _ client.WithWatch, obj client.Object, p client.Patch, opts ...client.PatchOption) error {
			return patch(ctx, obj, p, (&client.PatchOptions{}).ApplyOptions(opts))
		},
		SubResourcePatch: func(ctx context.Context, _ client.Client, name string, obj client.Object, p client.Patch, opts ...client.SubResourcePatchOption) error {
			return patch(ctx, obj, p, &(&client.SubResourcePatchOptions{}).ApplyOptions(opts).PatchOptions, name)
		},
		Apply: func(ctx context.Context, _ client.WithWatch, config runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
			return apply(ctx, config, (&client.ApplyOptions{}).ApplyOptions(opts))
		},
		SubResourceApply: func(ctx context.Context, _ client.Client, name string, config runtime.ApplyConfiguration, opts ...client.SubResourceApplyOption) error {
			return apply(ctx, config, &(&client.SubResourceApplyOptions{}).ApplyOpts(opts).ApplyOptions, name)
		},
	})
}

func isUnstructured(value any) bool {
	_, ok := value.(runtime.Unstructured)
	return ok
}
