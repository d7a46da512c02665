package transport

import (
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/ledger"
)

// A Target is what the URL of a request to a Kubernetes resource names.
type Target struct {
	// Key has no name for a collection.
	ledger.Key
	Version, Subresource string
	// Scope stands for the server: its host, and any path before the API's own.
	Scope ledger.Scope
}

// ParseURL returns false for discovery, for the proxy subresource and for any URL
// that does not name a resource.
func ParseURL(u *url.URL) (t Target, ok bool) {
	parts := strings.Split(strings.TrimSuffix(u.Path, "/"), "/")
	root := slices.IndexFunc(parts, func(part string) bool { return part == "api" || part == "apis" })
	if root < 0 || slices.Contains(parts[root:], "") {
		return Target{}, false
	}
	rest := parts[root+1:]
	if parts[root] == "apis" && len(rest) > 0 {
		t.Resource.Group, rest = rest[0], rest[1:]
	}
	if len(rest) < 2 || rest[1] == "watch" {
		return Target{}, false
	}
	t.Version, rest = rest[0], rest[1:]
	// A Namespace has two subresources of its own.
	if len(rest) > 2 && rest[0] == "namespaces" && rest[2] != "status" && rest[2] != "finalize" {
		t.Namespace, rest = rest[1], rest[2:]
	}
	if len(rest) > 3 {
		return Target{}, false
	}
	rest = append(rest, "", "")
	t.Resource.Resource, t.Name, t.Subresource = rest[0], rest[1], rest[2]
	t.Scope = ledger.ScopeOfServer(u.Host + strings.Join(parts[:root], "/"))
	return t, t.Subresource != "proxy"
}

// isEvent is true for Events, which are many and whose writes always change them.
func (t Target) isEvent() bool {
	return t.Resource.Resource == "events" && (t.Resource.Group == "" || t.Resource.Group == "events.k8s.io")
}

// isSession is true for the subresources that connect to a container, and change no object.
func (t Target) isSession() bool {
	return t.Subresource == "exec" || t.Subresource == "attach" || t.Subresource == "portforward"
}

// isWholeObject reports whether requests to t carry and return the object itself.
func (t Target) isWholeObject() bool { return t.Subresource == "" || t.Subresource == "status" }

// parts is a set of the parts of an object that are written separately.
type parts uint8

const (
	mainPart parts = 1 << iota
	statusPart
)

// part is for a target that is a whole object.
func (t Target) part() parts {
	if t.Subresource == "status" {
		return statusPart
	}
	return mainPart
}

func (t Target) groupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: t.Resource.Group, Version: t.Version}
}

// objectKey returns the key of an object of t's resource.
func (t Target) objectKey(namespace, name string) objectKey {
	return objectKey{t.Scope, ledger.Key{Resource: t.Resource, Namespace: namespace, Name: name}}
}
