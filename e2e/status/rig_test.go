// Package status_test checks the status writer's promises on a real API server.
package status_test

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
	clientadapter "github.com/statusquo/statusquo/internal/adapter/client"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/statuswriter"
)

func TestMain(m *testing.M) { harness.Main(m) }

type widget = harness.Widget

// A laggingCache is a client whose reads show only what it was last told to
// fetch. Its writes go to the real server.
type laggingCache struct {
	client.Client
	source client.Reader

	mu      sync.Mutex
	objects map[reflect.Type]client.Object
}

func (c *laggingCache) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached := c.objects[reflect.TypeOf(obj)]
	if cached == nil {
		return apierrors.NewNotFound(schema.GroupResource{Resource: "widgets"}, key.Name)
	}
	reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(cached.DeepCopyObject()).Elem())
	return nil
}

// fetch catches up on the object with this key, in the forms of objs.
func (c *laggingCache) fetch(ctx context.Context, key client.ObjectKey, objs ...client.Object) error {
	objects := map[reflect.Type]client.Object{}
	for _, obj := range objs {
		if err := c.source.Get(ctx, key, obj); err == nil {
			objects[reflect.TypeOf(obj)] = obj
		} else if !apierrors.IsNotFound(err) {
			return err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.objects = objects
	return nil
}

// A rig is one Widget, and a cache of it whose lag the test controls. A deferred
// write to it stays deferred until the test allows late writes.
type rig struct {
	*harness.Env
	t     *testing.T
	key   client.ObjectKey
	gvk   schema.GroupVersionKind
	cache *laggingCache
	// manager is the one that applies.
	manager         client.FieldOwner
	allowLateWrites func()
}

func newRig(t *testing.T, prepare ...func(*harness.Env)) *rig {
	t.Helper()
	env := harness.New(t)
	for _, f := range prepare {
		f(env)
	}
	r := &rig{Env: env, t: t, key: env.Key("w"), gvk: harness.WidgetGVK, manager: owner, cache: &laggingCache{Client: env.NewClient(), source: env.Client}}
	r.create()
	r.allowLateWrites = env.HoldLateWrites(ledger.Process, r.gvk, r.key)
	r.catchUp()
	return r
}

// create gives the object a label. One that starts without any field gets no managedFields.
func (r *rig) create() {
	r.t.Helper()
	u := r.empty()
	u.SetLabels(map[string]string{"app": "test"})
	r.must(r.Client.Create(r.t.Context(), u))
}

// switchKind installs crd, and makes the rig's object a new one of that kind.
func (r *rig) switchKind(crd *apiextensionsv1.CustomResourceDefinition) {
	r.t.Helper()
	r.InstallCRDs(crd)
	r.gvk.Kind = crd.Spec.Names.Kind
	r.create()
	r.allowLateWrites = r.HoldLateWrites(ledger.Process, r.gvk, r.key)
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) empty() *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(r.gvk)
	u.SetNamespace(r.key.Namespace)
	u.SetName(r.key.Name)
	return u
}

func (r *rig) catchUp() {
	r.t.Helper()
	r.must(r.cache.fetch(r.t.Context(), r.key, &widget{}, &harness.WidgetV2{}, r.empty()))
}

func (r *rig) wrap(opts ...statuswriter.Option) client.Client {
	return statuswriter.WrapClient(r.cache, opts...)
}

func (r *rig) get(c client.Reader) *widget {
	r.t.Helper()
	w := &widget{}
	r.must(c.Get(r.t.Context(), r.key, w))
	return w
}

func (r *rig) stored() *widget { return r.get(r.Client) }

// writes returns how many status requests f sends.
func (r *rig) writes(f func()) int {
	before := r.Requests.Count(harness.StatusWrite)
	f()
	return r.Requests.Count(harness.StatusWrite) - before
}

// isQuick calls f, and reports whether that took under a second.
func isQuick(f func()) bool {
	start := time.Now()
	f()
	return time.Since(start) < time.Second
}

// sentByQuick returns the requests of a call of f that took under a second, which is how
// long a read counts without a watch. On a busy machine, it may take several calls.
func (r *rig) sentByQuick(f func()) []harness.Request {
	r.t.Helper()
	harness.Eventually(r.t, "a call that takes under a second", func() bool {
		r.Requests.Reset()
		return isQuick(f)
	})
	return r.Requests.List()
}

// settle writes status until the cache and the server agree on it.
func (r *rig) settle(c client.Client, v verb, status harness.WidgetStatus) {
	r.t.Helper()
	r.must(v(r, c, status))
	r.catchUp()
}

// inNewProcess returns c as if it had just been started, with an empty ledger.
func inNewProcess(c client.Client) *clientadapter.Client {
	restarted := clientadapter.Wrap(c)
	restarted.Engine.Ledger = &ledger.Ledger{}
	return restarted
}

// A verb reads the Widget through c, as a controller would, and writes status.
type verb func(r *rig, c client.Client, status harness.WidgetStatus) error

func edit(write func(ctx context.Context, w client.SubResourceWriter, before, after *widget) error) verb {
	return func(r *rig, c client.Client, status harness.WidgetStatus) error {
		before := &widget{}
		if err := c.Get(r.t.Context(), r.key, before); err != nil {
			return err
		}
		after := before.DeepCopy()
		after.Status = status
		return write(r.t.Context(), c.Status(), before, after)
	}
}

func (r *rig) intent(status harness.WidgetStatus) *unstructured.Unstructured {
	u := r.empty()
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&status)
	r.must(err)
	u.Object["status"] = content
	return u
}

const owner = client.FieldOwner("controller")

var (
	update = edit(func(ctx context.Context, w client.SubResourceWriter, _, after *widget) error {
		return w.Update(ctx, after)
	})
	mergeFrom = edit(func(ctx context.Context, w client.SubResourceWriter, before, after *widget) error {
		return w.Patch(ctx, after, client.MergeFrom(before))
	})
	lockedMerge = edit(func(ctx context.Context, w client.SubResourceWriter, before, after *widget) error {
		if before.Status.Phase == after.Status.Phase {
			before.Status.Phase = "" // A patch of nothing but the lock is a touch, and is always sent.
		}
		return w.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
	// rawMerge sends all of the status, whatever the cache shows.
	rawMerge = edit(func(ctx context.Context, w client.SubResourceWriter, before, after *widget) error {
		data, err := client.MergeFrom(&widget{}).Data(&widget{Status: after.Status})
		if err != nil {
			return err
		}
		return w.Patch(ctx, before, client.RawPatch("application/merge-patch+json", data))
	})
)

var jsonPatch = edit(func(ctx context.Context, w client.SubResourceWriter, before, after *widget) error {
	status, err := json.Marshal(after.Status)
	if err != nil {
		return err
	}
	return w.Patch(ctx, before, client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op":"add","path":"/status","value":%s}]`, status)))
})

func updateUnstructured(r *rig, c client.Client, status harness.WidgetStatus) error {
	u := r.empty()
	if err := c.Get(r.t.Context(), r.key, u); err != nil {
		return err
	}
	u.Object["status"] = r.intent(status).Object["status"]
	return c.SubResource("status").Update(r.t.Context(), u)
}

func apply(r *rig, c client.Client, status harness.WidgetStatus) error {
	_ = c.Get(r.t.Context(), r.key, &widget{}) // An apply needs no object, but a skip needs the kind to be read.
	return c.Status().Apply(r.t.Context(), client.ApplyConfigurationFromUnstructured(r.intent(status)), r.manager, client.ForceOwnership)
}

func applyTyped(r *rig, c client.Client, status harness.WidgetStatus) error {
	_ = c.Get(r.t.Context(), r.key, &widget{})
	config := harness.NewWidgetConfig(r.key, nil, &status)
	err := c.SubResource("status").Apply(r.t.Context(), config, r.manager, client.ForceOwnership)
	if err == nil && config.ResourceVersion == nil {
		r.t.Error("The configuration was not filled in")
	}
	return err
}

func applyPatch(r *rig, c client.Client, status harness.WidgetStatus) error {
	_ = c.Get(r.t.Context(), r.key, &widget{})
	u := r.intent(status)
	data, err := u.MarshalJSON()
	r.must(err)
	return c.Status().Patch(r.t.Context(), u, client.RawPatch("application/apply-patch+yaml", data), r.manager, client.ForceOwnership)
}

var verbs = map[string]verb{
	"Update": update, "UpdateUnstructured": updateUnstructured,
	"MergeFrom": mergeFrom, "LockedMerge": lockedMerge, "RawMerge": rawMerge, "JSONPatch": jsonPatch,
	"Apply": apply, "ApplyTyped": applyTyped, "ApplyPatch": applyPatch,
}

func forEachVerb(t *testing.T, test func(*testing.T, verb)) {
	t.Parallel()
	for name, v := range verbs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, v)
		})
	}
}

// usesVerb reports whether t is the subtest of [forEachVerb] for one of these.
func usesVerb(t *testing.T, names ...string) bool { return slices.Contains(names, path.Base(t.Name())) }

func phase(p string) harness.WidgetStatus { return harness.WidgetStatus{Phase: p} }

var clock struct {
	sync.Mutex
	now time.Time
}

// nextSecond crosses a second boundary on each call, without waiting for one.
func nextSecond() metav1.Time {
	clock.Lock()
	defer clock.Unlock()
	if clock.now.IsZero() {
		clock.now = time.Now().Truncate(time.Second)
	}
	clock.now = clock.now.Add(time.Second)
	return metav1.NewTime(clock.now)
}

var failingSince = nextSecond()

// failing returns a status with a new request id, which is noise that may be deferred at once.
func failing(cause string) harness.WidgetStatus {
	message := fmt.Sprintf("%s, RequestID: %s", cause, uuid.NewString())
	return harness.WidgetStatus{LastError: message, Conditions: []metav1.Condition{
		{Type: "Ready", Status: metav1.ConditionFalse, Reason: "Failed", LastTransitionTime: failingSince},
		{Type: "Synced", Status: metav1.ConditionFalse, Reason: "Failed", Message: message, LastTransitionTime: failingSince},
	}}
}
