//go:build cluster

package twin

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// A result is what the caller holds after a write.
type result struct {
	object *unstructured.Unstructured
	err    error
}

// contextOf returns a context that picks w's cluster and user.
func contextOf(ctx context.Context, w write) context.Context {
	if w.toMember {
		ctx = harness.ToMember(ctx)
	}
	switch w.user {
	case deputy:
		return harness.AsUser(ctx, "deputy", "system:masters")
	case guest:
		return harness.AsUser(ctx, "guest")
	default:
		return ctx
	}
}

// send makes the call that w describes, starting from the object from, which it leaves as it is.
func (tw *twin) send(c client.Client, w write, from *unstructured.Unstructured) result {
	c = client.WithFieldOwner(c, w.manager)
	if w.dryRun {
		c = client.NewDryRunClient(c)
	}
	ctx := contextOf(tw.t.Context(), w)
	obj := tw.argument(w, from.DeepCopy())
	patch := func(patch client.Patch) error {
		if w.status {
			return c.Status().Patch(ctx, obj, patch)
		}
		return c.Patch(ctx, obj, patch)
	}

	var err error
	switch w.verb {
	case update, updateUnchanged, updateUnconditional:
		if w.verb != updateUnchanged {
			obj = tw.argument(w, edited(from, w.body))
		}
		if w.verb == updateUnconditional {
			obj.SetResourceVersion("")
		}
		if w.status {
			err = c.Status().Update(ctx, obj)
		} else {
			err = c.Update(ctx, obj)
		}
	case mergeFrom, mergeFromWithLock:
		var opts []client.MergeFromOption
		if w.verb == mergeFromWithLock {
			opts = append(opts, client.MergeFromWithOptimisticLock{})
		}
		before := obj
		obj = tw.argument(w, edited(from, w.body))
		err = patch(client.MergeFromWithOptions(before, opts...))
	case mergePatch:
		err = patch(client.RawPatch(types.MergePatchType, []byte(w.body)))
	case strategicPatch:
		err = patch(client.RawPatch(types.StrategicMergePatchType, []byte(w.body)))
	case jsonPatch:
		err = patch(client.RawPatch(types.JSONPatchType, []byte(w.body)))
	case touch:
		err = patch(client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q}}`, from.GetResourceVersion())))
	case apply, forcedApply:
		config := edited(tw.named(), w.body)
		if w.unstructured {
			obj = config
			err = applyConfiguration(ctx, c, w, config)
		} else {
			err = applyPatch(ctx, c, w, obj, config)
		}
	}
	return result{toUnstructured(obj), err}
}

func applyConfiguration(ctx context.Context, c client.Client, w write, obj *unstructured.Unstructured) error {
	config := client.ApplyConfigurationFromUnstructured(obj)
	opts := client.ApplyOptions{}
	if w.verb == forcedApply {
		opts.Force = new(true)
	}
	if !w.status {
		return c.Apply(ctx, config, &opts)
	}
	if w.verb == forcedApply {
		return c.Status().Apply(ctx, config, client.ForceOwnership)
	}
	return c.Status().Apply(ctx, config)
}

func applyPatch(ctx context.Context, c client.Client, w write, obj client.Object, config *unstructured.Unstructured) error {
	data, err := config.MarshalJSON()
	if err != nil {
		return err
	}
	patch := client.RawPatch(types.ApplyPatchType, data)
	opts := client.PatchOptions{}
	if w.verb == forcedApply {
		opts.Force = new(true)
	}
	if w.status {
		return c.Status().Patch(ctx, obj, patch, &client.SubResourcePatchOptions{PatchOptions: opts})
	}
	return c.Patch(ctx, obj, patch, &opts)
}

// edited returns a copy of obj with the top-level fields and the annotations that body has.
func edited(obj *unstructured.Unstructured, body string) *unstructured.Unstructured {
	var fields unstructured.Unstructured
	if err := json.Unmarshal([]byte(body), &fields.Object); err != nil {
		panic(err)
	}
	obj = obj.DeepCopy()
	for name, value := range fields.Object {
		if name == "metadata" {
			obj.SetAnnotations(fields.GetAnnotations())
		} else {
			obj.Object[name] = value
		}
	}
	return obj
}

// argument returns obj in the Go type that w uses.
func (tw *twin) argument(w write, obj *unstructured.Unstructured) client.Object {
	obj.SetGroupVersionKind(tw.gvk)
	if w.unstructured {
		return obj
	}
	return tw.typed(obj)
}

func (tw *twin) typed(obj *unstructured.Unstructured) client.Object {
	typed, err := tw.env.Scheme.New(tw.gvk)
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed)
	}
	if err != nil {
		panic(err)
	}
	return typed.(client.Object)
}

func toUnstructured(obj runtime.Object) *unstructured.Unstructured {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		panic(err)
	}
	// In a Go type, a nil map and an empty one are alike, but only the first makes its struct zero.
	if w, ok := obj.(*harness.Widget); ok {
		if equality.Semantic.DeepEqual(w.Spec, harness.WidgetSpec{}) {
			delete(fields, "spec")
		}
		if equality.Semantic.DeepEqual(w.Status, harness.WidgetStatus{}) {
			delete(fields, "status")
		}
	}
	return &unstructured.Unstructured{Object: fields}
}
