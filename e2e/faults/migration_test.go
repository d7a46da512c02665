package faults

import (
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// ownCRD returns a CRD that no other rig uses.
func (r *rig) ownCRD() *apiextensionsv1.CustomResourceDefinition {
	return harness.WidgetCRDNamed("Migrated" + strings.TrimPrefix(r.Namespace, "test-"))
}

// The server stores an unchanged object anew, under a new resourceVersion, if its storage version has moved.
func TestAStorageMigrationNeedsNoOption(t *testing.T) {
	type migration struct {
		readCRD func(*rig, client.ObjectKey) *apiextensionsv1.CustomResourceDefinition
		touch   func(*rig, client.Object) error
	}
	get := func(r *rig, key client.ObjectKey) *apiextensionsv1.CustomResourceDefinition {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		r.must(r.c.Get(r.ctx, key, crd))
		return crd
	}
	list := func(r *rig, _ client.ObjectKey) *apiextensionsv1.CustomResourceDefinition {
		var crds apiextensionsv1.CustomResourceDefinitionList
		r.must(r.c.List(r.ctx, &crds))
		return &crds.Items[0]
	}
	cases := map[string]migration{
		"Update":       {get, func(r *rig, obj client.Object) error { return r.c.Update(r.ctx, obj) }},
		"StatusUpdate": {get, func(r *rig, obj client.Object) error { return r.c.Status().Update(r.ctx, obj) }},
		"EmptyPatch":   {list, func(r *rig, obj client.Object) error { return r.c.Patch(r.ctx, obj, mergePatch(`{}`)) }},
	}
	prepare := func(r *rig) {
		r.InstallCRDs(r.ownCRD())
		r.adjust = func(o *manager.Options) {
			o.Client.Cache = &client.CacheOptions{Unstructured: true}
			// The rigs share a process, so none may show the library another's CRD.
			o.Cache.ByObject = map[client.Object]cache.ByObject{
				&apiextensionsv1.CustomResourceDefinition{}: {Field: fields.OneTermEqualSelector("metadata.name", r.ownCRD().Name)},
			}
		}
	}
	eachCase(t, cases, setup{prepare: prepare}, func(r *rig, m migration) {
		crd := r.ownCRD()
		object := func(name string) *unstructured.Unstructured {
			obj := &unstructured.Unstructured{}
			obj.SetGroupVersionKind(harness.WidgetGVK.GroupVersion().WithKind(crd.Spec.Names.Kind))
			obj.SetNamespace(r.Namespace)
			obj.SetName(name)
			return obj
		}
		probe := object("probe")
		for _, obj := range []*unstructured.Unstructured{probe, object(r.key.Name)} {
			obj.Object["spec"] = map[string]any{"color": "red"}
			r.must(r.Client.Create(r.ctx, obj))
		}
		touch := func() (storedAnew bool) {
			obj := object(r.key.Name)
			r.readInto(obj)
			before := obj.GetResourceVersion()
			r.must(m.touch(r, obj))
			r.must(r.Client.Get(r.ctx, r.key, obj))
			return obj.GetResourceVersion() != before
		}
		repeat(func() { touch() })
		r.expectSkipped("Before the migration, a no-op", func() { touch() })

		crd.Spec.Versions[0].Storage = false
		crd.Spec.Versions[1].Storage = true
		r.InstallCRDs(crd)
		r.eventually("the server to use the new storage version", func() bool {
			before := probe.GetResourceVersion()
			r.must(r.Client.Update(r.ctx, probe))
			return probe.GetResourceVersion() != before
		})
		key := client.ObjectKeyFromObject(crd)
		r.eventually("the controller to see the new CRD", func() bool { return m.readCRD(r, key).Spec.Versions[1].Storage })

		if !touch() {
			r.t.Fatal("The object is still stored in the old version")
		}
		touch()
		if r.way == unwrapped {
			return
		}
		// The server ends its watches a moment after a CRD has changed, and nothing is skipped until they are back.
		r.eventually("a no-op to be skipped after another look at the same CRD", func() bool {
			m.readCRD(r, key)
			return r.sent(func() { touch() }) == 0
		})
	})
}
