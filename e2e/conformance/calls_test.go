package conformance_test

import (
	"context"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// sendToBothParts sends a patch to the object and then to its status, each in a pass of its own.
func (r *run) sendToBothParts(patchType types.PatchType, body string) {
	for _, p := range []part{spec, status} {
		w := write{run: r, obj: r.read(r.empty()), part: p}
		result, err := w.patch(w.obj, client.RawPatch(patchType, []byte(body)), client.PatchOptions{})
		r.returned(fmt.Sprintf("%s to %s", body, p), result, err)
	}
}

// callScenarios are about the calls and the arguments that [verbScenarios] leave out.
var callScenarios = map[string]scenario{
	"CreateListAndDelete": {
		reason:  "Calls that are never skipped pass through, with their options and errors.",
		subject: doodads,
		steps: func(r *run) {
			for range 2 {
				other := doodads.object(r.env.Key("other"), fields{"spec": sized(1)})
				r.returned("create", other, r.client.Create(r.ctx, other, owner))
			}
			obj := r.read(r.empty())
			r.returned("delete another UID", obj, r.client.Delete(r.ctx, obj, client.Preconditions{UID: new(types.UID("other"))}))
			r.succeeded("delete as a dry run", obj, r.client.Delete(r.ctx, obj, client.DryRunAll))
			obj = r.read(r.empty())
			r.must(r.client.Status().Update(r.ctx, obj))
			r.succeeded("delete all", nil, r.client.DeleteAllOf(r.ctx, r.empty(), client.InNamespace(r.key.Namespace)))
			r.returned("update what is gone", obj, r.client.Status().Update(r.ctx, obj))
			r.catchUp()
			list := doodads.list()
			err := r.client.List(r.ctx, list, client.InNamespace(r.key.Namespace))
			r.succeeded("list", len(list.Items), err)
		},
	},
	"PatchesThatFail": {
		reason:  "A patch that the server would refuse is sent every time, although it would change nothing.",
		subject: widgets,
		steps: func(r *run) {
			r.foreignWrite(fields{"status": fields{"phase": "Running"}})
			for range 3 {
				r.sendToBothParts(types.JSONPatchType, `[{"op":"test","path":"/status/phase","value":"Failed"}]`)
				r.sendToBothParts(types.JSONPatchType, `[{"op":"remove","path":"/status/counter"}]`)
				r.sendToBothParts(types.JSONPatchType, `{"op":"test"}`)
				r.sendToBothParts(types.MergePatchType, `{"status":`)
				r.sendToBothParts(types.MergePatchType, `{"metadata":{"resourceVersion":"1"},"status":{"phase":"Running"}}`)
				r.sendToBothParts(types.MergePatchType, `{"metadata":{"name":"other"},"status":{"phase":"Running"}}`)
				r.sendToBothParts(types.StrategicMergePatchType, `{"status":{"phase":"Running"}}`) // Custom resources take none.
			}
		},
	},
	"InvalidWrite": {
		reason:  "A write that was refused is no proof of anything.",
		subject: widgets,
		steps: func(r *run) {
			for range 3 {
				r.sendToBothParts(types.MergePatchType, `{"spec":{"size":"big"},"status":{"counter":"many"}}`)
			}
		},
	},
	"StrictValidation": {
		reason:  "A field that the server was seen to drop is an error once the caller asks for strict validation.",
		subject: widgets,
		steps: func(r *run) {
			patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"unknown":1},"status":{"unknown":1}}`))
			for _, validation := range []string{"Ignore", "Ignore", "Ignore", "Strict"} {
				for _, p := range []part{spec, status} {
					w := write{run: r, obj: r.read(r.empty()), part: p}
					result, err := w.patch(w.obj, patch, client.PatchOptions{FieldValidation: validation})
					r.returned(validation, result, err)
				}
			}
		},
	},
	"ApplyByAnotherManager": {
		reason:  "The same apply under another name claims the fields, and one that is not forced meets a conflict.",
		subject: widgets,
		steps: func(r *run) {
			apply := func(size int64, by client.FieldOwner) {
				r.read(r.empty())
				config := harness.NewWidgetConfig(r.key, &harness.WidgetSpec{Size: size}, nil)
				r.returned("apply", config, r.client.Apply(r.ctx, config, by))
				r.read(r.empty())
				config = harness.NewWidgetConfig(r.key, nil, &harness.WidgetStatus{Counter: size})
				r.returned("apply status", config, r.client.Status().Apply(r.ctx, config, by))
			}
			for _, by := range []client.FieldOwner{"a", "a", "a", "b", "b", "a"} {
				apply(1, by)
			}
			apply(2, "a")
		},
	},
	"ClearingManagedFields": {
		reason:  "The server honours the managedFields of an Update.",
		subject: widgets,
		steps: func(r *run) {
			r.settles(func() { r.rewrite(spec) })
			obj := r.read(r.empty())
			obj.SetManagedFields([]metav1.ManagedFieldsEntry{{}})
			r.succeeded("update", obj, r.client.Update(r.ctx, obj))
		},
	},
	"StatusInTheMainResource": {
		reason:  "Without a status subresource, an Update that differs only in status is a change, and so is a foreign status.",
		subject: gizmos,
		steps: func(r *run) {
			set := func(phase string) {
				g := r.read(&gizmo{}).(*gizmo)
				g.Status.Phase = phase
				r.succeeded(phase, g, r.client.Update(r.ctx, g))
			}
			r.settles(func() { set("Pending") })
			r.settles(func() { set("Running") })
			r.must(r.env.Client.Patch(r.ctx, gizmos.object(r.key, nil), client.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":"Lost"}}`))))
			set("Running")
		},
	},
	"NoStatusSubresource": {
		reason:  "A controller that falls back to Update needs the NotFound, even if its status has not changed.",
		subject: gizmos,
		steps: func(r *run) {
			for size := range int64(3) {
				g := r.read(&gizmo{}).(*gizmo)
				g.Spec.Size, g.Status.Phase = size+2, "Running"
				if err := r.client.Status().Update(r.ctx, g); apierrors.IsNotFound(err) {
					r.succeeded("update", g, r.client.Update(r.ctx, g))
				}
			}
		},
	},
	"Finalizer": {
		reason:  "An object that is being deleted is still written to, and goes with its last finalizer.",
		subject: widgets,
		steps: func(r *run) {
			edit := func(change func(client.Object, string) bool) {
				obj := r.read(r.empty())
				change(obj, "example.com/keep")
				r.succeeded("update", obj, r.client.Update(r.ctx, obj))
			}
			r.settles(func() { edit(controllerutil.AddFinalizer) })
			r.must(r.env.Client.Delete(r.ctx, stored(r, r.empty())))
			edit(controllerutil.AddFinalizer)
			edit(controllerutil.RemoveFinalizer)
		},
	},
	"EmptyPatch": {
		reason:  "A repeated {} changes nothing.",
		subject: widgets,
		steps:   func(r *run) { r.settles(func() { r.sendToBothParts(types.MergePatchType, `{}`) }) },
	},
	"Touch": {
		reason:  "A patch that holds only identity asks the server to store the object anew, so it is always sent.",
		subject: widgets,
		steps: func(r *run) {
			obj := r.read(r.empty())
			identity := widgets.object(r.key, nil)
			identity.SetResourceVersion(obj.GetResourceVersion())
			for range 3 {
				r.sendToBothParts(types.MergePatchType, r.encode(identity))
				r.sendToBothParts(types.MergePatchType, fmt.Sprintf(`{"metadata":{"uid":%q}}`, obj.GetUID()))
			}
			r.note("writes", r.env.Requests.Count(harness.Write))
		},
	},
	"FirstWriteOfAProcess": {
		reason:  "A write to the main resource is skipped only as a repeat: the first may be a storage migration.",
		subject: widgets,
		steps: func(r *run) {
			r.rewrite(spec)
			obj := r.read(r.empty())
			r.must(r.client.Patch(r.ctx, obj, client.RawPatch(types.MergePatchType, []byte(`{}`))))
			r.note("writes", r.env.Requests.Count(harness.Write))
		},
	},
	"AnotherAPIVersion": {
		reason:  "A write through one version of a kind casts doubt on a cache of another.",
		subject: widgets,
		steps: func(r *run) {
			patch := func(obj client.Object, phase string) {
				body := r.encode(fields{"status": fields{"phase": phase}})
				r.succeeded(phase, obj, r.client.Status().Patch(r.ctx, obj, client.RawPatch(types.MergePatchType, []byte(body))))
			}
			r.settles(func() { patch(r.read(r.empty()), "Running") })
			r.lagging(func() {
				v2 := widgets.object(r.key, nil)
				v2.SetGroupVersionKind(harness.WidgetV2GVK)
				patch(v2, "Failed")
				patch(r.readAtOnce(r.empty()), "Running")
			})
		},
	},
	"CancelledContext": {
		reason:  "A controller that has lost its context learns so from its next write.",
		subject: widgets,
		steps: func(r *run) {
			r.settles(func() { r.rewrite(status) })
			obj := r.read(r.empty())
			ctx, cancel := context.WithCancel(r.ctx)
			cancel()
			r.note("failed", r.client.Status().Update(ctx, obj) != nil)
		},
	},
}

func TestOtherCalls(t *testing.T) {
	check(t, callScenarios, typedCached, typedUncached, configClient, dynamicInformer)
}
