//go:build cluster

package dependents

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/applyconfigurations"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// A way is how a controller writes a desired object, which it may change. It
// returns the argument that the client filled in.
type way func(ctx context.Context, c client.Client, desired *unstructured.Unstructured) (any, error)

// The keys are lower case because tests name their objects after them.
var (
	applies = map[string]way{"typed-apply": typedApply, "unstructured-apply": unstructuredApply, "apply-patch": applyPatch}
	updates = map[string]way{
		"update": update, "merge-patch": mergePatch, "strategic-patch": wholePatch(types.StrategicMergePatchType),
		"create-or-update": createOrUpdate, "create-or-patch": createOrPatch,
	}
	allWays = union(applies, updates)
)

func union(a, b map[string]way) map[string]way {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return both
}

const us = client.FieldOwner("us")

func typedApply(ctx context.Context, c client.Client, desired *unstructured.Unstructured) (any, error) {
	config := applyconfigurations.ForKind(desired.GroupVersionKind()).(runtime.ApplyConfiguration)
	if err := recode(desired, config); err != nil {
		return nil, err
	}
	return config, c.Apply(ctx, config, us, client.ForceOwnership)
}

var unstructuredApply = applyWith(us, client.ForceOwnership)

func applyWith(opts ...client.ApplyOption) way {
	return func(ctx context.Context, c client.Client, desired *unstructured.Unstructured) (any, error) {
		return desired, c.Apply(ctx, client.ApplyConfigurationFromUnstructured(desired), opts...)
	}
}

func applyPatch(ctx context.Context, c client.Client, desired *unstructured.Unstructured) (any, error) {
	obj := blank(c, desired)
	if err := recode(desired, obj); err != nil {
		return nil, err
	}
	return obj, c.Patch(ctx, obj, client.Apply, us, client.ForceOwnership) //nolint:staticcheck // Deprecated, and in wide use.
}

// update sends the desired object with the live one's resourceVersion.
func update(ctx context.Context, c client.Client, desired *unstructured.Unstructured) (any, error) {
	live, obj := blank(c, desired), blank(c, desired)
	if err := recode(desired, obj); err != nil {
		return nil, err
	}
	if err := c.Get(ctx, client.ObjectKeyFromObject(desired), live); apierrors.IsNotFound(err) {
		return obj, c.Create(ctx, obj, us)
	} else if err != nil {
		return nil, err
	}
	obj.SetResourceVersion(live.GetResourceVersion())
	return obj, c.Update(ctx, obj, us)
}

var mergePatch = wholePatch(types.MergePatchType)

// wholePatch sends the whole desired object as a patch.
func wholePatch(patchType types.PatchType) way {
	return func(ctx context.Context, c client.Client, desired *unstructured.Unstructured) (any, error) {
		obj := blank(c, desired)
		data, err := desired.MarshalJSON()
		if err != nil {
			return nil, err
		}
		if err := c.Get(ctx, client.ObjectKeyFromObject(desired), obj); apierrors.IsNotFound(err) {
			return desired, c.Create(ctx, desired, us)
		} else if err != nil {
			return nil, err
		}
		return obj, c.Patch(ctx, obj, client.RawPatch(patchType, data), us)
	}
}

func createOrUpdate(ctx context.Context, c client.Client, desired *unstructured.Unstructured) (any, error) {
	obj := blank(c, desired)
	_, err := controllerutil.CreateOrUpdate(ctx, c, obj, func() error { return overwrite(obj, desired) })
	return obj, err
}

func createOrPatch(ctx context.Context, c client.Client, desired *unstructured.Unstructured) (any, error) {
	obj := blank(c, desired)
	_, err := controllerutil.CreateOrPatch(ctx, c, obj, func() error { return overwrite(obj, desired) })
	return obj, err
}

// overwrite is the usual mutate function: obj.Spec = desired.Spec. It wipes the
// server's defaults, so that controllerutil finds a difference every time.
func overwrite(obj client.Object, desired *unstructured.Unstructured) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return err
	}
	for name, value := range desired.Object {
		if name != "metadata" && name != "apiVersion" && name != "kind" {
			content[name] = value
		}
	}
	reflect.ValueOf(obj).Elem().SetZero()
	return recode(content, obj)
}

func recode(from, into any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// named returns an object with only the kind and the name of like.
func named(like *unstructured.Unstructured) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(like.GroupVersionKind())
	u.SetNamespace(like.GetNamespace())
	u.SetName(like.GetName())
	return u
}

// blank is like named, but typed if the kind has a Go type.
func blank(c client.Client, like *unstructured.Unstructured) client.Object {
	typed, err := c.Scheme().New(like.GroupVersionKind())
	if err != nil {
		return named(like)
	}
	obj := typed.(client.Object)
	obj.SetNamespace(like.GetNamespace())
	obj.SetName(like.GetName())
	return obj
}
