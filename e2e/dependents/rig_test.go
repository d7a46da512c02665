//go:build cluster

package dependents

import (
	"context"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/yaml"

	"github.com/statusquo/statusquo/dependent"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func TestMain(m *testing.M) {
	harness.Main(m, harness.WidgetCRDNamed("Certificate"), harness.WidgetCRDNamed("Issuer"))
}

// A rig is a running manager without controllers. The test plays the
// controller, so it knows which call sent each request.
type rig struct {
	*harness.Env
	t   *testing.T
	ctx context.Context
	mgr manager.Manager
	// plain is the manager's client, and wrapped is that under dependent.WrapClient.
	plain, wrapped client.Client
	// watches is locked while the cache is to fall behind.
	watches sync.Locker
}

func newRig(t *testing.T, adjust ...func(*manager.Options)) *rig {
	r := unstartedRig(t, adjust...)
	r.Start(r.mgr)
	return r
}

func unstartedRig(t *testing.T, adjust ...func(*manager.Options)) *rig {
	r := &rig{Env: harness.New(t), t: t, ctx: t.Context()}
	r.watches = r.PausableWatches()
	r.mgr = r.NewManager(adjust...)
	r.plain = r.mgr.GetClient()
	r.wrapped = dependent.WrapClient(r.plain)
	return r
}

func stripManagedFields(o *manager.Options) {
	o.Cache.DefaultTransform = cache.TransformStripManagedFields()
}

func cacheUnstructured(o *manager.Options) { o.Client.Cache = &client.CacheOptions{Unstructured: true} }

const strippedCache = "StrippedCache"

// caches are the two kinds of cache, in which drift shows differently.
var caches = map[string]func(*manager.Options){"WholeCache": func(*manager.Options) {}, strippedCache: stripManagedFields}

// withStaleCache runs f while no watch event reaches the cache.
func (r *rig) withStaleCache(f func()) {
	r.watches.Lock()
	defer r.watches.Unlock()
	f()
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// desired returns the manifest as an object of this name in the rig's namespace.
func (r *rig) desired(name, manifest string) *unstructured.Unstructured {
	r.t.Helper()
	data, err := yaml.YAMLToJSON([]byte(manifest))
	r.must(err)
	u := &unstructured.Unstructured{}
	r.must(u.UnmarshalJSON(data))
	namespaced, err := r.Client.IsObjectNamespaced(u)
	r.must(err)
	if namespaced {
		u.SetNamespace(r.Namespace)
		u.SetName(name)
	} else {
		u.SetName(r.Namespace + "-" + name)
	}
	return u
}

// stored returns what the server holds under the name of like, or nil.
func (r *rig) stored(like *unstructured.Unstructured) *unstructured.Unstructured {
	r.t.Helper()
	u := named(like)
	err := r.Client.Get(r.ctx, client.ObjectKeyFromObject(like), u)
	if apierrors.IsNotFound(err) {
		return nil
	}
	r.must(err)
	return u
}

// awaitCache waits until the cache shows what the server stores, and then reads
// the object through c, which tells a wrapped client that the kind can be read.
func (r *rig) awaitCache(c client.Client, desired *unstructured.Unstructured) {
	r.t.Helper()
	version := ""
	if stored := r.stored(desired); stored != nil {
		version = stored.GetResourceVersion()
	}
	harness.Eventually(r.t, "the cache to catch up", func() bool {
		cached := blank(c, desired)
		r.must(client.IgnoreNotFound(r.plain.Get(r.ctx, client.ObjectKeyFromObject(desired), cached)))
		return cached.GetResourceVersion() == version
	})
	r.must(client.IgnoreNotFound(c.Get(r.ctx, client.ObjectKeyFromObject(desired), blank(c, desired))))
}

// send writes desired once. It returns the caller's object afterwards, and how many writes reached the server.
func (r *rig) send(c client.Client, write way, desired *unstructured.Unstructured) (result any, writes int) {
	r.t.Helper()
	before := r.Requests.Count(harness.Write)
	result, err := write(r.ctx, c, desired.DeepCopy())
	if err != nil {
		r.t.Fatalf("Cannot write %s %s: %v", desired.GetKind(), desired.GetName(), err)
	}
	return result, r.Requests.Count(harness.Write) - before
}

// reconcile writes desired that many times, each from a cache that is up to
// date, and returns how many writes reached the server.
func (r *rig) reconcile(times int, c client.Client, write way, desired *unstructured.Unstructured) (writes int) {
	r.t.Helper()
	for range times {
		r.awaitCache(c, desired)
		_, sent := r.send(c, write, desired)
		writes += sent
	}
	return writes
}

// settle reconciles until a write is skipped, and returns how many were sent.
func (r *rig) settle(c client.Client, write way, desired *unstructured.Unstructured) int {
	r.t.Helper()
	const patience = 5
	for writes := range patience {
		if r.reconcile(1, c, write, desired) == 0 {
			return writes
		}
	}
	r.t.Fatalf("%s %s is still written after %d reconciles", desired.GetKind(), desired.GetName(), patience)
	return patience
}

const stranger = client.FieldOwner("stranger")

// edit changes the object as someone else, with a JSON patch.
func (r *rig) edit(like *unstructured.Unstructured, patch string) {
	r.t.Helper()
	r.must(r.Client.Patch(r.ctx, named(like), client.RawPatch(types.JSONPatchType, []byte(patch)), stranger))
}

// editStatus replaces the object's status as someone else.
func (r *rig) editStatus(like *unstructured.Unstructured, status string) {
	r.t.Helper()
	patch := client.RawPatch(types.JSONPatchType, []byte(`[{"op":"add","path":"/status","value":`+status+`}]`))
	r.must(r.Client.Status().Patch(r.ctx, named(like), patch, stranger))
}

// crossSecond sleeps into the next second, the resolution of the times in managedFields.
func crossSecond() {
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second + 10*time.Millisecond)))
}
