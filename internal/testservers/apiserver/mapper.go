package apiserver

import (
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A staticMapper is a RESTMapper that needs no discovery. It is safe for concurrent use.
type staticMapper struct {
	mu    sync.RWMutex
	kinds map[schema.GroupKind]meta.RESTMapper
	all   meta.MultiRESTMapper // Replaced, never edited, so readers may keep it.
}

var _ meta.RESTMapper = (*staticMapper)(nil)

func newMapper() *staticMapper {
	m := &staticMapper{kinds: map[schema.GroupKind]meta.RESTMapper{}}
	m.add(apiextensionsv1.CustomResourceDefinitionSpec{
		Group:    apiextensionsv1.GroupName,
		Scope:    apiextensionsv1.ClusterScoped,
		Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1", Served: true}},
		Names: apiextensionsv1.CustomResourceDefinitionNames{
			Kind:     "CustomResourceDefinition",
			Singular: "customresourcedefinition",
			Plural:   "customresourcedefinitions",
		},
	})
	return m
}

// add maps the served versions of one kind, in place of any mapped before.
func (m *staticMapper) add(crd apiextensionsv1.CustomResourceDefinitionSpec) {
	scope := meta.RESTScopeNamespace
	if crd.Scope == apiextensionsv1.ClusterScoped {
		scope = meta.RESTScopeRoot
	}
	versions := servedVersions(crd)
	kind := meta.NewDefaultRESTMapper(versions)
	for _, gv := range versions {
		kind.AddSpecific(gv.WithKind(crd.Names.Kind), gv.WithResource(crd.Names.Plural), gv.WithResource(crd.Names.Singular), scope)
		// As discovery does: a cache limited to namespaces looks up the scope of a list.
		kind.Add(gv.WithKind(crd.Names.Kind+"List"), scope)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	m.kinds[schema.GroupKind{Group: crd.Group, Kind: crd.Names.Kind}] = kind
	m.all = nil
	for _, kind := range m.kinds {
		m.all = append(m.all, kind)
	}
}

func (m *staticMapper) current() meta.RESTMapper {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.all
}

func (m *staticMapper) KindFor(r schema.GroupVersionResource) (schema.GroupVersionKind, error) {
	return m.current().KindFor(r)
}

func (m *staticMapper) KindsFor(r schema.GroupVersionResource) ([]schema.GroupVersionKind, error) {
	return m.current().KindsFor(r)
}

func (m *staticMapper) ResourceFor(r schema.GroupVersionResource) (schema.GroupVersionResource, error) {
	return m.current().ResourceFor(r)
}

func (m *staticMapper) ResourcesFor(r schema.GroupVersionResource) ([]schema.GroupVersionResource, error) {
	return m.current().ResourcesFor(r)
}

func (m *staticMapper) RESTMapping(gk schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	return m.current().RESTMapping(gk, versions...)
}

func (m *staticMapper) RESTMappings(gk schema.GroupKind, versions ...string) ([]*meta.RESTMapping, error) {
	return m.current().RESTMappings(gk, versions...)
}

func (m *staticMapper) ResourceSingularizer(resource string) (string, error) {
	return m.current().ResourceSingularizer(resource)
}
