package live

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// A Resource is one API version of a kind that a cluster serves.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool

	singular               string
	shortNames, categories []string
	watchable              bool
}

// String returns the name that kubectl knows r by, such as deployments.apps.
func (r Resource) String() string { return r.GroupResource().String() }

// GroupKind returns r's kind.
func (r Resource) GroupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

// A Catalog is what a cluster serves, in the cluster's order of preference.
type Catalog struct {
	resources []Resource
	// Unavailable are the API group versions that did not answer.
	Unavailable []string
}

// Discover asks a cluster what it serves.
func Discover(client discovery.DiscoveryInterface) (*Catalog, error) {
	catalog := &Catalog{}
	groups, lists, err := client.ServerGroupsAndResources()
	if partial := (*discovery.ErrGroupDiscoveryFailed)(nil); errors.As(err, &partial) {
		for version := range partial.Groups {
			catalog.Unavailable = append(catalog.Unavailable, version.String())
		}
		slices.Sort(catalog.Unavailable)
	} else if err != nil {
		return nil, err
	}
	byVersion := map[string]*metav1.APIResourceList{}
	for _, list := range lists {
		byVersion[list.GroupVersion] = list
	}
	for _, group := range groups {
		for _, version := range append([]metav1.GroupVersionForDiscovery{group.PreferredVersion}, group.Versions...) {
			if list := byVersion[version.GroupVersion]; list != nil {
				delete(byVersion, version.GroupVersion)
				catalog.resources = append(catalog.resources, resourcesOf(schema.GroupVersion{Group: group.Name, Version: version.Version}, list)...)
			}
		}
	}
	return catalog, nil
}

// Find returns the resource of one kind. Unlike [Discover], it also works with
// a server for custom resources alone, which lists no groups.
func Find(client discovery.DiscoveryInterface, kind schema.GroupVersionKind) (Resource, error) {
	list, err := client.ServerResourcesForGroupVersion(kind.GroupVersion().String())
	if err != nil {
		return Resource{}, fmt.Errorf("cannot look up %s in %s: %w", kind.Kind, kind.GroupVersion(), err)
	}
	for _, resource := range resourcesOf(kind.GroupVersion(), list) {
		if resource.Kind == kind.Kind {
			return resource, nil
		}
	}
	return Resource{}, fmt.Errorf("the server has no kind %q in %s", kind.Kind, kind.GroupVersion())
}

func resourcesOf(version schema.GroupVersion, list *metav1.APIResourceList) []Resource {
	var resources []Resource
	for _, r := range list.APIResources {
		if !strings.Contains(r.Name, "/") {
			resources = append(resources, Resource{
				GroupVersionResource: version.WithResource(r.Name), Kind: r.Kind, Namespaced: r.Namespaced,
				singular: r.SingularName, shortNames: r.ShortNames, categories: r.Categories,
				watchable: slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "watch"),
			})
		}
	}
	return resources
}

// All returns one version of each kind that can be watched. It leaves out
// Events, which are a log of what other objects do.
func (c *Catalog) All() []Resource {
	return c.preferred(func(r Resource) bool { return r.Kind != "Event" || r.Group != "" && r.Group != "events.k8s.io" })
}

// Resolve returns what a name means to kubectl: a plural, a singular, a kind
// or a short name, each with an optional .group or .version.group, or a
// category such as all.
func (c *Catalog) Resolve(name string) ([]Resource, error) {
	lower := strings.ToLower(name)
	word, qualifier, _ := strings.Cut(lower, ".")
	for _, isNamed := range []func(Resource) bool{
		func(r Resource) bool {
			return word == r.Resource || word == r.singular || word == strings.ToLower(r.Kind)
		},
		func(r Resource) bool { return slices.Contains(r.shortNames, word) },
	} {
		i := slices.IndexFunc(c.resources, func(r Resource) bool { return isNamed(r) && r.isIn(qualifier) })
		if i < 0 {
			i = slices.IndexFunc(c.resources, func(r Resource) bool { return isNamed(r) && strings.HasPrefix(r.Group, qualifier+".") })
		}
		if i >= 0 && !c.resources[i].watchable {
			return nil, fmt.Errorf("the server does not let anyone watch %s", c.resources[i])
		}
		if i >= 0 {
			return c.resources[i : i+1], nil
		}
	}
	if members := c.preferred(func(r Resource) bool { return slices.Contains(r.categories, lower) }); len(members) > 0 {
		return members, nil
	}
	if len(c.Unavailable) > 0 {
		return nil, fmt.Errorf("the server has no kind %q, unless it is in %s, which did not answer", name, strings.Join(c.Unavailable, " or "))
	}
	return nil, fmt.Errorf("the server has no kind %q; see kubectl api-resources", name)
}

func (r Resource) isIn(qualifier string) bool {
	return qualifier == "" || qualifier == r.Group || qualifier == r.Version+"."+r.Group
}

// preferred returns the first version of each watchable kind that keep accepts.
func (c *Catalog) preferred(keep func(Resource) bool) []Resource {
	var resources []Resource
	seen := map[schema.GroupResource]bool{}
	for _, r := range c.resources {
		if r.watchable && !seen[r.GroupResource()] && keep(r) {
			seen[r.GroupResource()] = true
			resources = append(resources, r)
		}
	}
	return resources
}
