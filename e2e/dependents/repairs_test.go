//go:build cluster

package dependents

import (
	"context"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func editing(patch string) func(*rig, *unstructured.Unstructured) {
	return func(r *rig, u *unstructured.Unstructured) { r.edit(u, patch) }
}

func TestClusterRepairsDrift(t *testing.T) {
	t.Parallel()
	hasOurImage := func(u *unstructured.Unstructured) bool { return image(u) == "web:1" }
	hasOurEnv := func(u *unstructured.Unstructured) bool {
		return container(u, "env", 0, "value") == "a" && container(u, "env", 1, "value") == "b"
	}
	cases := map[string]struct {
		manifest string
		damage   func(*rig, *unstructured.Unstructured)
		intact   func(*unstructured.Unstructured) bool
	}{
		"EditedField":    {deployment, editing(editImage), hasOurImage},
		"RemovedField":   {deployment, editing(`[{"op":"remove","path":"/spec/template/spec/containers/0/env/0/value"}]`), hasOurEnv},
		"RemovedElement": {deployment, editing(`[{"op":"remove","path":"/spec/template/spec/containers/0/env/1"}]`), hasOurEnv},
		"ReorderedList": {
			deployment, editing(`[{"op":"move","from":"/spec/template/spec/containers/0/env/0","path":"/spec/template/spec/containers/0/env/1"}]`), hasOurEnv,
		},
		"RemovedFalse": {
			deployment + "      automountServiceAccountToken: false",
			editing(`[{"op":"remove","path":"/spec/template/spec/automountServiceAccountToken"}]`),
			func(u *unstructured.Unstructured) bool {
				return at(u, "spec", "template", "spec", "automountServiceAccountToken") == false
			},
		},
		"ReplacedEmptyValue": {
			workload("Deployment", `env: [{name: EMPTY, value: ""}]`),
			editing(`[{"op":"add","path":"/spec/template/spec/containers/0/env/0","value":{"name":"OTHER"}},{"op":"remove","path":"/spec/template/spec/containers/0/env/1"}]`),
			func(u *unstructured.Unstructured) bool {
				return container(u, "env", 0, "name") == "EMPTY" || container(u, "env", 1, "name") == "EMPTY"
			},
		},
		"EditedStringData": {
			secret, editing(`[{"op":"replace","path":"/data/password","value":"eA=="}]`),
			func(u *unstructured.Unstructured) bool { return at(u, "data", "password") == "c3dvcmRmaXNo" },
		},
		"EditedEmptyStringData": {
			`{apiVersion: v1, kind: Secret, stringData: {password: ""}}`, editing(`[{"op":"replace","path":"/data/password","value":"eA=="}]`),
			func(u *unstructured.Unstructured) bool { return at(u, "data", "password") == "" },
		},
		"TakenOver": {
			deployment,
			func(r *rig, u *unstructured.Unstructured) {
				theirs := r.desired(u.GetName(), strings.Replace(deployment, "web:1", "web:2", 1))
				r.send(r.Client, applyWith(stranger, client.ForceOwnership), theirs)
			},
			hasOurImage,
		},
		"Deleted": {deployment, func(r *rig, u *unstructured.Unstructured) { r.must(r.Client.Delete(r.ctx, named(u))) }, hasOurImage},
		"Replaced": {
			deployment,
			func(r *rig, u *unstructured.Unstructured) {
				r.must(r.Client.Delete(r.ctx, named(u)))
				r.send(r.Client, unstructuredApply, r.desired(u.GetName(), deployment+"  paused: true"))
				r.edit(u, editImage)
			},
			hasOurImage,
		},
	}
	for cacheName, cache := range caches {
		t.Run(cacheName, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, cache)
			for name, tc := range cases {
				for wayName, write := range allWays {
					desired := r.desired(strings.ToLower(name)+"-"+wayName, tc.manifest)
					r.settle(r.wrapped, write, desired)
					tc.damage(r, desired)
					if tc.intact(r.stored(desired)) {
						t.Fatalf("%s, %s: the damage does not show, so a skip would pass too", name, wayName)
					}
					if writes := r.reconcile(1, r.wrapped, write, desired); writes != 1 || !tc.intact(r.stored(desired)) {
						t.Errorf("%s, %s: the next reconcile sent %d writes and left %v", name, wayName, writes, r.stored(desired))
					}
					r.settle(r.wrapped, write, desired)
				}
			}
		})
	}
}

// The value is ours again, so only managedFields show that the field is not.
func TestClusterReclaimsAFieldTakenOverAtTheSameValue(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for name, write := range applies {
		desired := r.desired(name, `{apiVersion: v1, kind: ConfigMap, data: {a: "1", b: "2"}}`)
		r.settle(r.wrapped, write, desired)
		r.edit(desired, `[{"op":"replace","path":"/data/a","value":"9"}]`)
		r.edit(desired, `[{"op":"replace","path":"/data/a","value":"1"}]`)
		if owns(r.stored(desired), us, "f:a") {
			t.Fatalf("%s: the field was not taken over", name)
		}
		if writes := r.reconcile(3, r.wrapped, write, desired); writes != 1 || !owns(r.stored(desired), us, "f:a") {
			t.Errorf("%s: 3 reconciles sent %d writes and left %v; want 1 that claims data.a", name, writes, r.stored(desired))
		}
	}
}

// owns reports whether the manager owns this member of a ConfigMap's data.
func owns(u *unstructured.Unstructured, manager client.FieldOwner, member string) bool {
	for i, entry := range u.GetManagedFields() {
		if entry.Manager == string(manager) && at(u, "metadata", "managedFields", i, "fieldsV1", "f:data", member) != nil {
			return true
		}
	}
	return false
}

const largerConfigMap = `{apiVersion: v1, kind: ConfigMap, data: {a: "1", extra: "2"}}`

// The live object holds every desired value, so a comparison of the two would skip.
func TestClusterDropsAFieldDroppedFromTheIntent(t *testing.T) {
	t.Parallel()
	for cacheName, cache := range caches {
		r := newRig(t, cache)
		for name, write := range applies {
			r.settle(r.wrapped, write, r.desired(name, largerConfigMap))
			smaller := r.desired(name, configMap)
			if !matches(smaller.Object, r.stored(smaller).Object) {
				t.Fatalf("%s, %s: a matcher would write too", cacheName, name)
			}
			if writes := r.reconcile(3, r.wrapped, write, smaller); writes != 1 || at(r.stored(smaller), "data", "extra") != nil {
				t.Errorf("%s, %s: 3 reconciles sent %d writes and left %v; want 1 that drops data.extra", cacheName, name, writes, r.stored(smaller))
			}
		}
	}
}

// Applies with and without force are remembered apart, and share one manager's fields.
func TestClusterDropsAFieldAppliedByAnotherRoute(t *testing.T) {
	t.Parallel()
	for cacheName, cache := range caches {
		r := newRig(t, cache)
		smaller := r.desired("a", configMap)
		r.settle(r.wrapped, applyWith(us, client.ForceOwnership), smaller)
		r.settle(r.wrapped, applyWith(us), r.desired("a", largerConfigMap))
		if writes := r.reconcile(3, r.wrapped, applyWith(us, client.ForceOwnership), smaller); writes != 1 || at(r.stored(smaller), "data", "extra") != nil {
			t.Errorf("%s: 3 reconciles sent %d writes and left %v; want 1 that drops data.extra", cacheName, writes, r.stored(smaller))
		}
	}
}

func TestClusterAppliesAfterOurOwnDeleteFromAStaleCache(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	cases := map[string]struct {
		remove    func(*unstructured.Unstructured) error
		recreated bool
	}{
		"delete": {func(u *unstructured.Unstructured) error { return r.wrapped.Delete(r.ctx, named(u)) }, true},
		"delete-all-of": {func(u *unstructured.Unstructured) error {
			return r.wrapped.DeleteAllOf(r.ctx, named(u), client.InNamespace(r.Namespace))
		}, true},
		// The broken variant: nothing tells the wrapper, until the cache catches up.
		"unwrapped-delete": {func(u *unstructured.Unstructured) error { return r.plain.Delete(r.ctx, named(u)) }, false},
	}
	// A delete of all Roles raises doubt about every Role in the process, so no other test uses that kind.
	const role = `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}`
	for name, tc := range cases {
		for wayName, write := range applies {
			desired := r.desired(name+"-"+wayName, role)
			r.settle(r.wrapped, write, desired)
			r.withStaleCache(func() {
				r.must(tc.remove(desired))
				r.must(r.plain.Get(r.ctx, client.ObjectKeyFromObject(desired), blank(r.plain, desired)))
				r.send(r.wrapped, write, desired)
			})
			if recreated := r.stored(desired) != nil; recreated != tc.recreated {
				t.Errorf("%s, %s: recreated is %t, want %t", name, wayName, recreated, tc.recreated)
			}
		}
	}
}

func TestClusterGoesBackToAnEarlierIntentFromAStaleCache(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for name, write := range union(applies, map[string]way{"merge-patch": mergePatch}) {
		first, second := r.desired(name, configMap), r.desired(name, strings.Replace(configMap, `"1"`, `"2"`, 1))
		r.settle(r.wrapped, write, first)
		r.withStaleCache(func() {
			r.send(r.wrapped, write, second)
			r.send(r.wrapped, write, first)
		})
		if got := at(r.stored(first), "data", "a"); got != "1" {
			t.Errorf("%s: the server stores %v after 1, 2 and 1 were written", name, got)
		}
	}
}

func TestClusterRemovesAFinalizerThatWasAddedAgain(t *testing.T) {
	t.Parallel()
	const add = `[{"op":"add","path":"/metadata/finalizers","value":["statusquo.example/hold"]}]`
	removals := map[string]way{
		"update": update,
		"raw-patch": func(ctx context.Context, c client.Client, desired *unstructured.Unstructured) (any, error) {
			obj := blank(c, desired)
			return obj, c.Patch(ctx, obj, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))
		},
	}
	r := newRig(t)
	for name, remove := range removals {
		desired := r.desired(name, configMap)
		r.must(r.Client.Create(r.ctx, desired.DeepCopy()))
		// The first time the removal is new. After that it is a repeat.
		for round := range 3 {
			r.edit(desired, add)
			if writes := r.reconcile(1, r.wrapped, remove, desired); writes != 1 || len(r.stored(desired).GetFinalizers()) > 0 {
				t.Errorf("%s, round %d: %d writes left the finalizers %v", name, round, writes, r.stored(desired).GetFinalizers())
			}
			r.settle(r.wrapped, remove, desired)
		}
	}
}
