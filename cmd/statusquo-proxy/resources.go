package main

import (
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/adapter/transport"
)

// resourceName returns a name such as configmaps or deployments.apps/status.
func resourceName(t transport.Target) string { return path.Join(t.Resource.String(), t.Subresource) }

var isResourceName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{0,316}(/[a-z0-9-]{1,63})?$`).MatchString

// writeVerb returns "" for a request that is not a write.
func writeVerb(req *http.Request, t transport.Target) string {
	switch req.Method {
	case http.MethodPost:
		return "create"
	case http.MethodPut:
		return "update"
	case http.MethodPatch:
		if strings.HasPrefix(req.Header.Get("Content-Type"), string(types.ApplyPatchType)) {
			return "apply"
		}
		return "patch"
	case http.MethodDelete:
		if t.Name == "" {
			return "deletecollection"
		}
		return "delete"
	default:
		return ""
	}
}

// A resourceSet holds the names that a user has given, and whether each has matched a write.
type resourceSet map[string]*atomic.Bool

func parseResources(names []string) (resourceSet, error) {
	set := resourceSet{}
	for _, name := range names {
		if !isResourceName(name) {
			return nil, fmt.Errorf("--never-skip: %q is not a resource; want a lower-case plural such as configmaps or deployments.apps", name)
		}
		set[name] = &atomic.Bool{}
	}
	return set, nil
}

// match takes a name without a group for that resource in any group, and one without
// a subresource for all of them. As in kubectl, a version may stand before the group.
func (s resourceSet) match(t transport.Target) (found bool) {
	for name, matched := range s {
		resource, subresource, _ := strings.Cut(name, "/")
		plural, group, _ := strings.Cut(resource, ".")
		hasGroup := group == "" || group == t.Resource.Group || group == t.Version+"."+t.Resource.Group
		hasSubresource := subresource == "" || subresource == t.Subresource
		if plural == t.Resource.Resource && hasGroup && hasSubresource {
			matched.Store(true)
			found = true
		}
	}
	return found
}

// unmatched returns the names that may be misspelt. The proxy sends no request of its
// own, so it cannot look them up.
func (s resourceSet) unmatched() []string {
	var names []string
	for name, matched := range s {
		if !matched.Load() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
