package brake

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/metrics"
	"github.com/statusquo/statusquo/internal/perkind"
)

const refresh = 15 * time.Minute

var (
	kind        = schema.GroupKind{Group: "example.com", Kind: "Widget"}
	key         = ledger.Key{Resource: schema.GroupResource{Group: kind.Group, Resource: "widgets"}, Name: "w"}
	subjectName = types.NamespacedName{Name: key.Name}
)

// A rig is a brake on a virtual clock, with one object, one handler and one controller.
// The test plays the server, the informer and the queue.
type rig struct {
	t          *testing.T
	brake      *Brake
	holder     *Holder
	controller *Controller
	stop       func()
	object     *unstructured.Unstructured
	version    int
	// filtered keeps events from the queue, as a predicate does.
	filtered bool
	others   map[string]*other

	mu        sync.Mutex
	delivered []*Event
	// delays holds that of each add that has reached the queue.
	delays []time.Duration
	log    []string
}

func run(t *testing.T, adjust func(*Config), script func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, version: 100, others: map[string]*other{}, object: &unstructured.Unstructured{Object: jsontree.Object{
			"metadata": jsontree.Object{"name": key.Name, "uid": "uid", "resourceVersion": "100"},
		}}}
		config := Config{
			Limits:  perkind.Resolve(Defaults, nil),
			Refresh: func(schema.GroupKind) time.Duration { return refresh },
			Logger:  funcr.New(func(_, line string) { r.log = append(r.log, line) }, funcr.Options{}),
		}
		if adjust != nil {
			adjust(&config)
		}
		r.brake = New(config)
		r.holder = r.brake.NewHolder(func(uid types.UID) { r.deliver(r.holder.Take(uid)) })
		r.controller = r.brake.NewController("test", func(types.NamespacedName) { r.enqueue(0) })
		ctx, cancel := context.WithCancel(t.Context())
		go r.brake.Run(ctx)
		r.stop = func() { cancel(); synctest.Wait() }
		defer r.stop()

		r.raise(&Event{New: r.object})
		r.takeEvents()
		r.takeDelays()
		script(r)
	})
}

func (r *rig) enqueue(delay time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.delays = append(r.delays, delay)
}

func (r *rig) raise(e *Event) {
	e.Key, e.Kind = key, kind
	r.deliver(r.holder.Admit(e))
}

func (r *rig) deliver(events []*Event) {
	for _, e := range events {
		r.mu.Lock()
		r.delivered = append(r.delivered, e)
		r.mu.Unlock()
		if !r.filtered {
			r.controller.Add(Add{Request: subjectName, Event: e, Enqueue: r.enqueue})
		}
	}
}

func takeAll[T any](r *rig, list *[]T) []T {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := *list
	*list = nil
	return taken
}

func (r *rig) takeEvents() []*Event        { return takeAll(r, &r.delivered) }
func (r *rig) takeDelays() []time.Duration { return takeAll(r, &r.delays) }

// woken reports whether the request has been added without delay since the last call.
func (r *rig) woken() bool { return r.wokenWithin(0) }

func (r *rig) wokenWithin(limit time.Duration) bool {
	return slices.ContainsFunc(r.takeDelays(), func(delay time.Duration) bool { return delay <= limit })
}

// store applies a merge patch, and returns the event without raising it.
func (r *rig) store(patch string) *Event {
	r.t.Helper()
	old := r.object
	r.object = r.patched(old, patch)
	return &Event{Old: old, New: r.object}
}

func (r *rig) patched(obj *unstructured.Unstructured, patch string) *unstructured.Unstructured {
	r.t.Helper()
	parsed, err := jsontree.Parse([]byte(patch))
	if err != nil {
		r.t.Fatal(err)
	}
	obj = &unstructured.Unstructured{Object: jsontree.Clone(jsontree.Merge(obj.Object, parsed))}
	r.version++
	obj.SetResourceVersion(strconv.Itoa(r.version))
	return obj
}

func outcomeOf(e *Event) ledger.Outcome {
	return ledger.Outcome{UID: e.New.GetUID(), ResourceVersion: e.New.GetResourceVersion()}
}

// send is a write of this process. pass may be nil.
func (r *rig) send(pass *Pass, patch string) *Event {
	done := r.brake.Sending(pass, key)
	e := r.store(patch)
	done(outcomeOf(e))
	return e
}

// write is a write outside any pass, and edit is someone else's. Both raise the event.
func (r *rig) write(patch string) { r.raise(r.send(nil, patch)) }
func (r *rig) edit(patch string)  { r.raise(r.store(patch)) }

// pass runs a pass that makes these writes, and then raises their events.
func (r *rig) pass(patches ...string) {
	pass := r.controller.Begin(subjectName)
	var events []*Event
	for _, patch := range patches {
		events = append(events, r.send(pass, patch))
	}
	pass.End()
	for _, e := range events {
		r.raise(e)
	}
}

// An other is a further object, with a handler of its own.
type other struct {
	rig    *rig
	object *unstructured.Unstructured
	holder *Holder
	// held counts the events that did not reach the handler at once.
	held int
}

func keyOf(name string) ledger.Key { return ledger.Key{Resource: key.Resource, Name: name} }

func (r *rig) other(name string) *other {
	if r.others[name] == nil {
		o := &other{rig: r, object: &unstructured.Unstructured{Object: jsontree.Object{
			"metadata": jsontree.Object{"name": name, "uid": name, "resourceVersion": "1"},
		}}}
		o.holder = r.brake.NewHolder(func(uid types.UID) { o.holder.Take(uid) })
		r.others[name] = o
	}
	return r.others[name]
}

func (o *other) store(patch string) *Event {
	old := o.object
	o.object = o.rig.patched(old, patch)
	return &Event{Key: keyOf(old.GetName()), Kind: kind, Old: old, New: o.object}
}

func (o *other) send(pass *Pass, patch string) *Event {
	done := o.rig.brake.Sending(pass, keyOf(o.object.GetName()))
	e := o.store(patch)
	done(outcomeOf(e))
	return e
}

func (o *other) raise(e *Event) *Event {
	if len(o.holder.Admit(e)) == 0 {
		o.held++
	}
	return e
}

func (o *other) write(pass *Pass, patch string) *Event { return o.raise(o.send(pass, patch)) }
func (o *other) edit(patch string) *Event              { return o.raise(o.store(patch)) }

func (r *rig) braked() float64 {
	synctest.Wait()
	return value(r.t, metrics.BrakedObjects.WithLabelValues(kind.Group, kind.Kind, r.brake.reports.mode()))
}

func value(t *testing.T, metric prometheus.Metric) float64 {
	t.Helper()
	var m dto.Metric
	if err := metric.Write(&m); err != nil {
		t.Fatal(err)
	}
	return m.GetGauge().GetValue() + m.GetCounter().GetValue()
}

// wantNothingKept checks that the brake has freed all that it knew.
func (r *rig) wantNothingKept() {
	r.t.Helper()
	b := r.brake
	if braked := r.braked(); braked != 0 {
		r.t.Errorf("%v objects still count as braked", braked)
	}
	if kept := len(b.requests) + len(b.writers) + len(r.controller.requests) + len(b.budgets.objects) + len(b.budgets.inFlight) + len(r.holder.episodes); kept > 0 {
		r.t.Errorf("The brake keeps %d entries", kept)
	}
}
