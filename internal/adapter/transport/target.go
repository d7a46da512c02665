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
	// Scope stands for the server.
	Scope ledger.Scope
	// server is the host, and any path before the API's own.
	server string
}

// ParseURL returns false for discovery, for the proxy of a Pod, a Service or a Node, and
// for any URL that does not name a resource.
//
// A gateway may serve the API beneath a path of its own that also has /api/ or /apis/
// in it. The API starts at the first of those from which the rest names a resource.
func ParseURL(u *url.URL) (Target, bool) {
	parts := strings.Split(strings.TrimSuffix(u.Path, "/"), "/")
	for root := range parts {
		t, extra, ok := parsePath(parts[root:])
		isProxy := t.Subresource == "proxy"
		if ok && isProxy && t.Resource.Group == "" {
			break // What follows is an application's own path.
		}
		if ok && !isProxy && extra == 0 {
			t.server = u.Host + strings.Join(parts[:root], "/")
			t.Scope = ledger.ScopeOfServer(t.server, 0)
			return t, true
		}
	}
	return Target{}, false
}

// parsePath reads a path that starts with the API's root. extra counts the parts after the subresource.
func parsePath(parts []string) (t Target, extra int, ok bool) {
	switch {
	case len(parts) > 2 && parts[0] == "api" && parts[1] == "v1":
		t.Version = parts[1]
		parts = parts[2:]
	case len(parts) > 3 && parts[0] == "apis" && parts[1] != "" && parts[2] != "":
		t.Resource.Group = parts[1]
		t.Version = parts[2]
		parts = parts[3:]
	default:
		return t, 0, false
	}
	// A Namespace has two subresources of its own.
	goesBeyondNamespace := len(parts) > 2 && parts[0] == "namespaces" && parts[1] != ""
	if goesBeyondNamespace && parts[2] != "status" && parts[2] != "finalize" {
		t.Namespace = parts[1]
		parts = parts[2:]
	}
	var names [3]string
	count := copy(names[:], parts)
	t.Resource.Resource = names[0]
	t.Name = names[1]
	t.Subresource = names[2]
	isOldStyleWatch := names[0] == "watch"
	hasEmptyPart := slices.Contains(names[:count], "")
	return t, len(parts) - count, !isOldStyleWatch && !hasEmptyPart
}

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

// ownKey returns the key of the object that t names.
func (t Target) ownKey() objectKey { return objectKey{t.Scope, t.Key} }

// objectKey returns the key of an object of t's resource.
func (t Target) objectKey(namespace, name string) objectKey {
	return objectKey{t.Scope, ledger.Key{Resource: t.Resource, Namespace: namespace, Name: name}}
}
