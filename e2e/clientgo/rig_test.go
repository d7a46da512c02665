package clientgo_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

var widgets = harness.WidgetGVK.GroupVersion().WithResource("widgets")

// A rig is a controller's client, and the Widget "w".
type rig struct {
	*harness.Env
	t       *testing.T
	client  dynamic.Interface
	widgets dynamic.ResourceInterface
}

func newRig(t *testing.T, connect func(*harness.Env) *rest.Config) *rig {
	r := &rig{Env: harness.New(t), t: t}
	r.CreateWidget("w")
	r.client = dynamic.NewForConfigOrDie(connect(r.Env))
	r.widgets = r.client.Resource(widgets).Namespace(r.Namespace)
	return r
}

func (r *rig) must(_ any, err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// inform starts an informer, and waits until its watch is open.
func (r *rig) inform(selector string) cache.SharedIndexInformer {
	watches := r.Requests.Count(harness.Watch)
	withSelector := func(options *metav1.ListOptions) { options.LabelSelector = selector }
	informer := dynamicinformer.NewFilteredDynamicInformer(r.client, widgets, r.Namespace, 0, nil, withSelector).Informer()
	go informer.RunWithContext(r.t.Context())
	harness.Eventually(r.t, "the informer's watch", func() bool { return informer.HasSynced() && r.Requests.Count(harness.Watch) > watches })
	return informer
}

// cached returns the informer's copy of the Widget, or nil.
func (r *rig) cached(informer cache.SharedIndexInformer) *unstructured.Unstructured {
	item, _, _ := informer.GetStore().GetByKey(r.Key("w").String())
	widget, _ := item.(*unstructured.Unstructured)
	return widget
}

func (r *rig) catchUp(informer cache.SharedIndexInformer) {
	version := r.GetWidget("w").ResourceVersion
	harness.Eventually(r.t, "the informer to catch up", func() bool { return r.cached(informer).GetResourceVersion() == version })
}

func (r *rig) setPhase(ctx context.Context, phase string) (any, error) {
	patch := fmt.Appendf(nil, `{"status":{"phase":%q}}`, phase)
	return r.widgets.Patch(ctx, "w", types.MergePatchType, patch, metav1.PatchOptions{}, "status")
}

// changing returns a wrapper that edits a copy of each request.
func changing(edit func(*http.Request)) func(http.RoundTripper) http.RoundTripper {
	return func(next http.RoundTripper) http.RoundTripper {
		return harness.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
			req = req.Clone(req.Context())
			edit(req)
			return next.RoundTrip(req)
		})
	}
}
