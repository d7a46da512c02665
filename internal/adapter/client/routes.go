package client

import (
	"context"
	"reflect"
	"sync/atomic"

	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/route"
)

// defaultRoute is that of a context without any value that chooses a cluster or a user.
// A cache's own requests take it.
const defaultRoute jsontree.Digest = 0

// routes is what is known of the layers beneath one client.
type routes struct {
	route.Keys
	// learnt is set once a real write has shown which keys those layers consult.
	learnt atomic.Bool
	// mayBeDryRun is set if one of them may turn each write into a dry run.
	mayBeDryRun bool
}

// takes reports whether a request with this context is known to take the route.
func (r *routes) takes(ctx context.Context, route jsontree.Digest) bool {
	taken, isKnown := r.Of(ctx)
	return isKnown && taken == route
}

// routesByClient lets a wrapper that is built for each call know what the last one learnt.
var routesByClient = lru.New(1024)

func routesOf(c client.Client) *routes {
	identity, isPointer := ledger.IdentityOf(c)
	if known, found := routesByClient.Get(identity); found {
		return known.(*routes)
	}
	r := &routes{mayBeDryRun: holdsDryRunClient(reflect.ValueOf(c), maxLayers)}
	if isPointer {
		routesByClient.Add(identity, r)
	}
	return r
}

var dryRunClientType = reflect.TypeOf(client.NewDryRunClient(nil))

// maxLayers bounds the search through clients that wrap each other.
const maxLayers = 8

// holdsDryRunClient finds the wrapper that client.Options.DryRun adds. Its responses look
// like those of real writes, and nothing else shows it.
func holdsDryRunClient(c reflect.Value, layers int) bool {
	if !c.IsValid() || layers == 0 {
		return false
	}
	if c.Type() == dryRunClientType {
		return true
	}
	c = reflect.Indirect(c)
	if c.Kind() != reflect.Struct {
		return false
	}
	for i := range c.NumField() {
		field := c.Field(i)
		isClient := field.Kind() == reflect.Interface && field.Type().Implements(reflect.TypeFor[client.Client]())
		if isClient && holdsDryRunClient(field.Elem(), layers-1) {
			return true
		}
	}
	return false
}
