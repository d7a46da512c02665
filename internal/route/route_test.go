package route_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"runtime/pprof"
	"testing"

	"github.com/go-logr/logr"

	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/route"
)

type (
	clusterKey struct{}
	userKey    struct{}
)

func Example() {
	var keys route.Keys
	hub := context.Background()
	member := context.WithValue(hub, clusterKey{}, "member")

	// A layer beneath the client looks for a cluster during a request to the hub.
	keys.Record(hub).Value(clusterKey{})

	toHub, _ := keys.Of(hub)
	toMember, _ := keys.Of(member)
	fmt.Println(toHub, toMember == toHub)
	// Output: 0 false
}

func TestValuesAreToldApart(t *testing.T) {
	type name string
	type user struct {
		name   string
		groups []string
		extra  map[string]string
		more   any
	}
	cycle := []any{nil}
	cycle[0] = cycle
	const same, different, unknown = "same", "different", "unknown"
	cases := map[string]struct {
		reason string
		a, b   any
		want   string
	}{
		"EqualText":    {"Each pass builds its own context.", "a", "a", same},
		"OtherText":    {"It names another cluster.", "a", "b", different},
		"EmptyText":    {"A layer can tell it from no value.", "", nil, different},
		"OtherType":    {"A layer asserts one type.", "a", name("a"), different},
		"EqualStructs": {"They are plain data.", user{name: "a", groups: []string{"x"}}, user{name: "a", groups: []string{"x"}}, same},
		"OtherGroups":  {"Unexported fields count.", user{groups: []string{"x", "y"}}, user{groups: []string{"xy"}}, different},
		"OtherInner":   {"The type in an interface counts.", user{more: 1}, user{more: uint(1)}, different},
		"Pointer":      {"Its target may change.", &user{}, nil, unknown},
		"Map":          {"Another goroutine may write to it.", user{extra: map[string]string{}}, nil, unknown},
		"Function":     {"Its result may change.", func() {}, nil, unknown},
		"Cycle":        {"The walk must end.", cycle, nil, unknown},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var keys route.Keys
			keys.Record(t.Context()).Value(userKey{})
			a, ok := keys.Of(context.WithValue(t.Context(), userKey{}, tc.a))
			b, _ := keys.Of(context.WithValue(t.Context(), userKey{}, tc.b))
			got := different
			if !ok {
				got = unknown
			} else if a == b {
				got = same
			}
			if got != tc.want {
				t.Errorf("The routes are %s, want %s\n%s", got, tc.want, tc.reason)
			}
		})
	}
}

func TestKeysAreToldApart(t *testing.T) {
	var keys route.Keys
	routes := map[any]bool{}
	all := []any{clusterKey{}, userKey{}, new(int), new(int), "cluster"}
	for _, key := range all {
		keys.Record(t.Context()).Value(key)
		digest, _ := keys.Of(context.WithValue(t.Context(), key, "a"))
		routes[digest] = true
	}
	if len(routes) != len(all) {
		t.Errorf("%d keys with the same value give %d routes", len(all), len(routes))
	}
}

func TestKeysThatCannotBeKeptMakeTheRouteUnknown(t *testing.T) {
	var many, incomparable route.Keys
	for i := range 1000 {
		many.Record(t.Context()).Value(i)
	}
	incomparable.Record(t.Context()).Value([]string{})
	for _, keys := range []*route.Keys{&many, &incomparable} {
		if _, ok := keys.Of(t.Context()); ok {
			t.Error("The route is known, although a key is not")
		}
	}
}

func TestAPlainRequestHasNoRoute(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{ConnectStart: func(_, _ string) {}})
	ctx = logr.NewContext(ctx, logr.Discard())
	ctx = pprof.WithLabels(ctx, pprof.Labels("a", "b"))
	ctx = ledger.WithReconcile(ctx, ledger.Reconcile{ID: 1})
	ctx = context.WithValue(ctx, userKey{}, "nobody asks for this")

	var keys route.Keys
	recording := keys.Record(ctx)
	req, _ := http.NewRequestWithContext(recording, http.MethodGet, server.URL, nil)
	resp, err := server.Client().Do(req)
	if err != nil {
		t.Fatal(err)
	}
	_ = resp.Body.Close()
	logr.FromContextOrDiscard(recording)
	pprof.Label(recording, "a")
	ledger.ReconcileOf(recording)

	if digest, ok := keys.Of(ctx); digest != 0 || !ok {
		t.Errorf("Of = %d, %t, want 0, true", digest, ok)
	}
}
