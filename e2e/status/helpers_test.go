package status_test

import (
	"testing"

	fluxconditions "github.com/fluxcd/pkg/runtime/conditions"
	fluxpatch "github.com/fluxcd/pkg/runtime/patch"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	capipatch "sigs.k8s.io/cluster-api/util/patch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// A conditionedWidget has the accessors that make the helpers patch conditions on their own.
type conditionedWidget harness.Widget

func (w *conditionedWidget) GetConditions() []metav1.Condition  { return w.Status.Conditions }
func (w *conditionedWidget) SetConditions(c []metav1.Condition) { w.Status.Conditions = c }
func (w *conditionedWidget) DeepCopyObject() runtime.Object {
	return (*conditionedWidget)((*widget)(w).DeepCopy())
}

var _ fluxconditions.Setter = &conditionedWidget{}

func TestPatchHelpersWorkUnchanged(t *testing.T) {
	t.Parallel()
	helpers := map[string]func(r *rig, c client.Client, w *conditionedWidget, change func()){
		"Flux": func(r *rig, c client.Client, w *conditionedWidget, change func()) {
			helper := fluxpatch.NewSerialPatcher(w, c)
			change()
			r.must(helper.Patch(r.t.Context(), w, fluxpatch.WithStatusObservedGeneration{}, fluxpatch.WithFieldOwner("flux")))
		},
		"ClusterAPI": func(r *rig, c client.Client, w *conditionedWidget, change func()) {
			helper, err := capipatch.NewHelper(w, c)
			r.must(err)
			change()
			r.must(helper.Patch(r.t.Context(), w, capipatch.WithStatusObservedGeneration{}))
		},
	}
	for name, patch := range helpers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.switchKind(harness.WidgetCRDNamed("Conditioned" + name))
			r.Scheme.AddKnownTypeWithName(r.gvk, &conditionedWidget{})
			pass := func(c client.Client, cause string) *conditionedWidget {
				w := &conditionedWidget{}
				r.must(r.cache.fetch(t.Context(), r.key, &conditionedWidget{}))
				r.must(c.Get(t.Context(), r.key, w))
				patch(r, c, w, func() { w.Status, w.Labels = failing(cause), map[string]string{"cause": cause} })
				r.must(r.Client.Get(t.Context(), r.key, w))
				return w
			}
			c := r.wrap()
			for _, cause := range []string{"denied", "missing"} {
				w := pass(c, cause)
				synced := fluxconditions.Get(w, "Synced")
				if synced == nil || synced.Message != w.Status.LastError || w.Labels["cause"] != cause || w.Status.ObservedGeneration != 1 {
					t.Errorf("After %q the server stores %+v", cause, w)
				}
				if got := r.writes(func() { pass(c, cause); pass(c, cause) }); got != 0 {
					t.Errorf("Noise sent %d requests, want 0", got)
				}
			}
			if got := r.writes(func() { pass(r.cache, "missing") }); got == 0 {
				t.Error("Unwrapped, noise sent no request")
			}
		})
	}
}
