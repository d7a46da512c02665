package conformance_test

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/internal/ledger"
)

// A run is one scenario, on one route, in one mode. Its methods fail the test on error.
type run struct {
	t        *testing.T
	ctx      context.Context
	env      *harness.Env
	scenario scenario
	route    route
	mode     mode
	key      client.ObjectKey

	// client is the controller's client for the current pass: [run.read] may replace it.
	client client.Client
	// mgr is the controller's manager, on routes that have one.
	mgr manager.Manager
	// watches, while locked, keeps all events from the controller's caches.
	watches sync.Locker

	// The route fills these in.
	nextClient     func() client.Client
	cachedVersions []func() string
	stop           func()

	wire    *wire
	history *history
	results []string
}

func start(t *testing.T, s scenario, via route, m mode) *run {
	ctx, cancel := context.WithTimeout(t.Context(), 2*harness.Timeout)
	t.Cleanup(cancel)
	env := harness.New(t)
	addSubjects(env.Scheme)
	r := &run{t: t, ctx: ctx, env: env, scenario: s, route: via, mode: m, key: env.Key("subject"), stop: func() {}}
	r.wire = recordWire(env.Config)
	r.watches = env.PausableWatches()
	r.history = watchHistory(r)
	r.create(s.subject)
	if s.noisy {
		env.HoldLateWrites(ledger.Process, s.subject.gvk, r.key)
	}
	via.connect(r)
	r.client = r.nextClient()
	return r
}

func (r *run) finish() *outcome {
	r.stop()
	stored := r.scenario.subject.list()
	r.must(r.env.Client.List(r.ctx, stored, client.InNamespace(r.key.Namespace)))
	o := &outcome{results: r.results, stored: []string{r.encode(stored.Items)}}
	o.requests, o.watchRequests = r.wire.describe(r)
	o.history, o.versions = r.history.finish(r)
	return o
}

// options returns what to pass to the library in this run's mode.
func (r *run) options() []statusquo.Option {
	if r.mode == observing {
		return append(slices.Clone(r.scenario.options), statusquo.ObserveOnly())
	}
	return r.scenario.options
}

func (r *run) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// note records a value that must be the same in every mode.
func (r *run) note(what string, value any) {
	r.results = append(r.results, r.encode(map[string]any{what: value}))
}

// returned records what a call gave to its caller: an error or none, and the object that it filled in.
func (r *run) returned(call string, obj any, err error) {
	result := map[string]any{"object": obj}
	if err != nil {
		result["error"], result["reason"] = err.Error(), apierrors.ReasonForError(err)
	}
	r.note(call, result)
}

// succeeded is returned for a call that must not fail.
func (r *run) succeeded(call string, obj any, err error) {
	r.t.Helper()
	r.must(err)
	r.returned(call, obj, nil)
}

// read begins a pass: once the caches are up to date, it gets the object into obj.
func (r *run) read(obj client.Object) client.Object {
	r.t.Helper()
	r.catchUp()
	return r.readAtOnce(obj)
}

// readAtOnce begins a pass with whatever the caches hold.
func (r *run) readAtOnce(obj client.Object) client.Object {
	r.t.Helper()
	r.client = r.nextClient()
	r.must(r.client.Get(r.ctx, r.key, obj))
	return obj
}

// rewrite is a pass that reads the object, and updates one part of it unchanged.
func (r *run) rewrite(p part) {
	r.t.Helper()
	obj := r.read(r.empty())
	if p == status {
		r.succeeded("rewrite status", obj, r.client.Status().Update(r.ctx, obj))
	} else {
		r.succeeded("rewrite", obj, r.client.Update(r.ctx, obj))
	}
}

// empty returns an object to read into, typed or unstructured as the route has it.
func (r *run) empty() client.Object {
	if r.route.unstructured {
		return r.scenario.subject.object(r.key, nil)
	}
	obj, err := r.env.Scheme.New(r.scenario.subject.gvk)
	r.must(err)
	return obj.(client.Object)
}

// catchUp waits until every cache shows the stored version, or that there is none.
func (r *run) catchUp() {
	r.t.Helper()
	if len(r.cachedVersions) == 0 {
		return
	}
	stored := r.scenario.subject.object(r.key, nil)
	r.must(client.IgnoreNotFound(r.env.Client.Get(r.ctx, r.key, stored)))
	for _, cached := range r.cachedVersions {
		harness.Eventually(r.t, "the cache to catch up", func() bool { return cached() == stored.GetResourceVersion() })
	}
}

// awaitWatch waits for an informer's watch. Where it lists first, it has synced before that is open.
func (r *run) awaitWatch() {
	r.t.Helper()
	harness.Eventually(r.t, "a watch to open", func() bool {
		return r.env.Requests.Count(harness.Watch, func(r harness.Request) bool { return r.Code == http.StatusOK }) > 0
	})
}

// lagging runs f while no event reaches the caches.
func (r *run) lagging(f func()) {
	r.catchUp()
	r.watches.Lock()
	defer r.watches.Unlock()
	f()
}

// needless runs f, whose writes change nothing that matters. The wrapped run
// must send none of them, and the others some.
func (r *run) needless(f func()) {
	r.t.Helper()
	before := r.env.Requests.Count()
	f()
	var sent []harness.Request
	var lastRead time.Time
	for _, request := range r.env.Requests.List()[before:] {
		// A read can justify a skip for one second only, which a busy machine can overrun.
		overran := !lastRead.IsZero() && request.Time.Sub(lastRead) >= time.Second
		if harness.Read(request) {
			lastRead = request.Time
		} else if harness.Write(request) && (r.mode != wrapped || !overran) {
			sent = append(sent, request)
		}
	}
	if r.mode == wrapped && len(sent) > 0 {
		r.t.Errorf("Sent needless writes: %v", sent)
	} else if r.mode != wrapped && len(sent) == 0 {
		r.t.Error("Sent no write, so there was none to skip")
	}
}

// sendsOneWrite runs f, whose write must be sent in every mode.
func (r *run) sendsOneWrite(f func()) {
	r.t.Helper()
	before := r.env.Requests.Count(harness.Write)
	f()
	if got := r.env.Requests.Count(harness.Write) - before; got != 1 {
		r.t.Errorf("Sent %d writes, want 1", got)
	}
}

// prove runs pass twice for each client. The first may change the object, and a client
// may need the second to repeat a request that depends on what is stored.
func (r *run) prove(pass func()) {
	r.t.Helper()
	pass()
	pass()
	if r.route.takesTurns {
		pass()
		pass()
	}
}

// settles checks that pass sends nothing once it has nothing left to prove.
func (r *run) settles(pass func()) {
	r.t.Helper()
	r.prove(pass)
	r.needless(pass)
}

// The methods below play everyone else: the user, and other controllers.

func (r *run) create(s *subject) {
	r.t.Helper()
	r.must(r.env.Client.Create(r.ctx, s.object(r.key, fields{"spec": s.spec(0)}), foreignOwner))
}

// foreignWrite merges content into the stored object, or into its status if that is what content holds.
func (r *run) foreignWrite(content fields) {
	r.t.Helper()
	obj, patch := r.scenario.subject.object(r.key, nil), client.RawPatch(types.MergePatchType, []byte(r.encode(content)))
	if _, ok := content["status"]; ok {
		r.must(r.env.Client.Status().Patch(r.ctx, obj, patch, foreignOwner))
	} else {
		r.must(r.env.Client.Patch(r.ctx, obj, patch, foreignOwner))
	}
}

// stored reads into obj what the server stores now.
func stored[T client.Object](r *run, obj T) T {
	r.t.Helper()
	r.must(r.env.Client.Get(r.ctx, r.key, obj))
	return obj
}

const (
	owner        = client.FieldOwner("controller")
	foreignOwner = client.FieldOwner("someone-else")
)
