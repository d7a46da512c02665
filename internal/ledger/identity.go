package ledger

import (
	"reflect"
	"unique"
	"weak"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// An Identity stands for one value, such as a client, without keeping it alive.
// The ledger outlives every manager, so it must hold nothing that leads to one.
type Identity struct{ pointer weak.Pointer[byte] }

// IdentityOf returns the same identity each time that it is given the same
// pointer. For any other value it returns the zero Identity and false.
func IdentityOf(value any) (Identity, bool) {
	v := reflect.ValueOf(value)
	if v.Kind() != reflect.Pointer || v.IsNil() || v.Type().Elem().Size() == 0 {
		return Identity{}, false
	}
	// The pointer is only ever compared, so its type does not matter.
	return Identity{weak.Make((*byte)(v.UnsafePointer()))}, true
}

// A Scope tells clusters apart where no UID does, as for fake clients. Clients
// of one cluster need not share a scope. The zero Scope is valid.
type Scope struct{ id unique.Handle[scopeID] }

type scopeID struct {
	mapper Identity
	server string
	user   jsontree.Digest
}

// ScopeOf returns the scope of the clients that use mapper. Every fake client
// has a mapper of its own, and wrappers pass theirs on.
func ScopeOf(mapper meta.RESTMapper) Scope {
	identity, ok := IdentityOf(mapper)
	if !ok {
		return Scope{}
	}
	return Scope{unique.Make(scopeID{mapper: identity})}
}

// ScopeOfServer returns the scope of one user's requests to one URL.
func ScopeOfServer(url string, user jsontree.Digest) Scope {
	return Scope{unique.Make(scopeID{server: url, user: user})}
}

// server returns the scope's URL, or "" if that is not known.
func (s Scope) server() string {
	if s == (Scope{}) {
		return ""
	}
	return s.id.Value().server
}

// isOtherServerThan reports whether the two scopes are known to name different servers.
func (s Scope) isOtherServerThan(other Scope) bool {
	ours, theirs := s.server(), other.server()
	return ours != "" && theirs != "" && ours != theirs
}
