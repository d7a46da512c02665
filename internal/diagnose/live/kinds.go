package live

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/restmapper"
)

// A Resource is one API version of a kind that a cluster serves.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool

	watchable bool
}

// String returns the name that kubectl knows r by, such as deployments.apps.
func (r Resource) String() string { return r.GroupResource().String() }

// GroupKind returns r's kind.
func (r Resource) GroupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

// A Catalog is what a cluster serves.
type Catalog struct {
	// Unavailable are the API group versions that did not answer.
	Unavailable []string

	// resources has the preferred version of each group before its others.
	resources  []Resource
	mapper     meta.RESTMapper
	categories restmapper.CategoryExpander
}

// discovered repeats one response of discovery. client-go's expanders ask for
// each name anew, and would wait each time for an API that is down.
type discovered struct {
	discovery.DiscoveryInterface
	groups []*metav1.APIGroup
	lists  []*metav1.APIResourceList
}

func (d discovered) ServerGroupsAndResources() ([]*metav1.APIGroup, []*metav1.APIResourceList, error) {
	return d.groups, d.lists, nil
}

// Discover asks a cluster what it serves. warn is told when [Catalog.Resolve]
// meets a short name that several kinds have.
func Discover(client discovery.DiscoveryInterface, warn func(string)) (*Catalog, error) {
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
	client = discovered{client, groups, lists}
	served, err := restmapper.GetAPIGroupResources(client)
	if err != nil {
		return nil, err
	}
	catalog.mapper = restmapper.NewShortcutExpander(restmapper.NewDiscoveryRESTMapper(served), client, warn)
	catalog.categories = restmapper.NewDiscoveryCategoryExpander(client)
	for _, s := range served {
		for _, v := range append([]metav1.GroupVersionForDiscovery{s.Group.PreferredVersion}, s.Group.Versions...) {
			version := schema.GroupVersion{Group: s.Group.Name, Version: v.Version}
			catalog.resources = append(catalog.resources, resourcesOf(version, s.VersionedResources[v.Version])...)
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
	for _, resource := range resourcesOf(kind.GroupVersion(), list.APIResources) {
		if resource.Kind == kind.Kind {
			return resource, nil
		}
	}
	return Resource{}, fmt.Errorf("the server has no kind %q in %s", kind.Kind, kind.GroupVersion())
}

func resourcesOf(version schema.GroupVersion, served []metav1.APIResource) []Resource {
	var resources []Resource
	for _, r := range served {
		if !strings.Contains(r.Name, "/") {
			resources = append(resources, Resource{
				GroupVersionResource: version.WithResource(r.Name), Kind: r.Kind, Namespaced: r.Namespaced,
				watchable: slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "watch"),
			})
		}
	}
	return resources
}

// All returns one version of each kind that can be watched. It leaves out
// Events, which are a log of what other objects do.
func (c *Catalog) All() []Resource {
	return c.preferred(func(r Resource) bool {
		isInGroupOfEvents := r.Group == "" || r.Group == "events.k8s.io"
		return r.Kind != "Event" || !isInGroupOfEvents
	})
}

// Resolve returns what a name means to kubectl. That is a category such as all,
// if there is one of this name. Otherwise it is a plural, a singular, a short
// name or a kind, each with an optional .group or .version.group.
func (c *Catalog) Resolve(name string) ([]Resource, error) {
	if members := c.category(name); len(members) > 0 {
		return members, nil
	}
	return c.ResolveKind(name)
}

// ResolveKind is like [Catalog.Resolve], but takes the name for a category only
// if it is no kind. kubectl reads the KIND of KIND/NAME as a kind.
func (c *Catalog) ResolveKind(name string) ([]Resource, error) {
	kind, err := c.kindFor(name)
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}
	if i := slices.IndexFunc(c.resources, func(r Resource) bool { return r.GroupVersion().WithKind(r.Kind) == kind }); i >= 0 {
		if !c.resources[i].watchable {
			return nil, fmt.Errorf("the server does not let anyone watch %s", c.resources[i])
		}
		return c.resources[i : i+1], nil
	}
	if members := c.category(strings.ToLower(name)); len(members) > 0 {
		return members, nil
	}
	if len(c.Unavailable) > 0 {
		return nil, fmt.Errorf("the server has no kind %q, unless it is in %s, which did not answer", name, strings.Join(c.Unavailable, " or "))
	}
	return nil, fmt.Errorf("the server has no kind %q; see kubectl api-resources", name)
}

func (c *Catalog) category(name string) []Resource {
	members, _ := c.categories.Expand(name)
	return c.preferred(func(r Resource) bool { return slices.Contains(members, r.GroupResource()) })
}

// kindFor tries the readings of a name in kubectl's order.
func (c *Catalog) kindFor(name string) (schema.GroupVersionKind, error) {
	withVersion, resource := schema.ParseResourceArg(strings.ToLower(name))
	if withVersion != nil {
		if kind, err := c.mapper.KindFor(*withVersion); err == nil {
			return kind, nil
		}
	}
	if kind, err := c.mapper.KindFor(resource.WithVersion("")); err == nil {
		return kind, nil
	}
	mapping, err := c.mapper.RESTMapping(schema.ParseGroupKind(name))
	if err != nil {
		return schema.GroupVersionKind{}, err
	}
	return mapping.GroupVersionKind, nil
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
