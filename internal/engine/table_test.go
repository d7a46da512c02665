package engine_test

// This file runs the tables in the others. A case is a list of writes to one object.
// Each step says what the cache shows, what is written, and what must become of it.

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/patch"
	"github.com/statusquo/statusquo/internal/perkind"
)

type testCase struct {
	reason string
	status func(*engine.StatusOptions)
	object func(*engine.ObjectOptions)
	steps  []step
}

type step struct {
	// after is how long to wait first, on a virtual clock.
	after time.Duration
	// cached is the source's copy. If it is nil, the source shows the last one again, or
	// the last response if that came later: a cache that keeps up.
	cached engine.Object
	// unreadable says that the source has no copy.
	unreadable bool
	write      engine.Request
	// returns or fails is the server's response, if the write is sent. Without
	// either, the server returns the cached copy: nothing changed.
	returns engine.Object
	fails   error
	// inFlight leaves the write without a response.
	inFlight bool

	// want is the reason of the decision, and tells whether that is to skip.
	want engine.Reason
	// sends is the status that must go out in place of the caller's. If it is empty, the caller's must.
	sends string
}

var (
	widgetKind = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}
	widgetKey  = ledger.Key{Resource: schema.GroupResource{Group: "example.com", Resource: "widgets"}, Name: "w"}

	errTimeout = errors.New("timeout")
)

const (
	inFlight = engine.Reason(ledger.InFlight)
	unknown  = engine.Reason(ledger.Unknown)
	stale    = engine.Reason(ledger.Stale)
)

func isSkip(reason engine.Reason) bool {
	return !slices.Contains([]engine.Reason{
		engine.Changed, engine.Drifted, engine.Unproven, engine.Forced, engine.Touch, engine.Lock, engine.PassedThrough, engine.Unreadable,
		engine.ReadFailed, engine.OtherVersion, engine.Misleading, engine.Heartbeat, engine.Refresh, inFlight, unknown, stale,
	}, reason)
}

func newEngine(tc testCase) *engine.Engine {
	return &engine.Engine{
		Ledger:  &ledger.Ledger{},
		Status:  engine.ResolveStatus([]perkind.Option[engine.StatusOptions]{perkind.Set(tc.status)}, false),
		Objects: engine.ResolveObjects([]perkind.Option[engine.ObjectOptions]{perkind.Set(tc.object)}, false),
	}
}

func run(t *testing.T, cases map[string]testCase) {
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { synctest.Test(t, tc.play) })
	}
}

func (tc testCase) play(t *testing.T) {
	e := newEngine(tc)
	var cached engine.Object
	for i, s := range tc.steps {
		time.Sleep(s.after)
		if s.cached != nil {
			cached = s.cached
		}
		d := e.Decide(t.Context(), &s.write, func(bool) (engine.Object, engine.Reason) {
			if s.unreadable {
				return nil, engine.Unreadable
			}
			return cached, ""
		})
		if d.Reason != s.want || (d.Outcome != engine.Sent) != isSkip(s.want) {
			t.Fatalf("Step %d: %s because %s, want %s\n%s", i+1, d.Outcome, d.Reason, s.want, tc.reason)
		}
		if (d.Body != nil) != (s.sends != "") || d.Body != nil && !jsontree.Equal(d.Body["status"], tree(s.sends)["status"]) {
			t.Errorf("Step %d: the body is rewritten to %.200v, want %q\n%s", i+1, d.Body, s.sends, tc.reason)
		}
		if d.Outcome == engine.Skipped || s.inFlight {
			continue
		}
		if s.returns != nil {
			cached = s.returns
		}
		response := cached
		d.Record(engine.Response{Object: response, Err: s.fails, AsTyped: func() engine.Object { return typed(response) }})
	}
}

// placeholders are two spellings of one failure, and three times.
var placeholders = strings.NewReplacer(
	"$NOISE1", "bad pointer 0xc000123456", "$NOISE2", "bad pointer 0xc000abcdef",
	"$T1", `"1999-01-01T00:00:01Z"`, "$T2", `"1999-01-01T00:00:02Z"`, "$T3", `"1999-01-01T00:00:03Z"`,
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// tree parses the inside of a YAML mapping.
func tree(text string) jsontree.Object {
	return must(jsontree.Parse(must(yaml.YAMLToJSON([]byte("{" + placeholders.Replace(text) + "}")))))
}

// at returns the Widget at a resourceVersion, with the given content.
func at(version, text string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{Object: tree(text)}
	u.SetGroupVersionKind(widgetKind)
	u.SetName(widgetKey.Name)
	if u.SetResourceVersion(version); u.GetUID() == "" {
		u.SetUID("uid")
	}
	return u
}

// owning adds an entry to u's managedFields.
func owning(u *unstructured.Unstructured, manager string, operation metav1.ManagedFieldsOperationType, subresource, fields string) *unstructured.Unstructured {
	set := &metav1.FieldsV1{}
	must(0, set.UnmarshalJSON([]byte(fields)))
	u.SetManagedFields(append(u.GetManagedFields(), metav1.ManagedFieldsEntry{
		Manager: manager, Operation: operation, Subresource: subresource, APIVersion: u.GetAPIVersion(), FieldsType: "FieldsV1", FieldsV1: set,
	}))
	return u
}

// A widget is a Go type that knows only some of a Widget's fields, and shows some zeroes.
type widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Size int64 `json:"size,omitempty"`
	} `json:"spec,omitzero"`
	Status struct {
		Phase string `json:"phase,omitempty"`
		Nodes []struct {
			Name  string `json:"name"`
			Ready bool   `json:"ready"`
		} `json:"nodes,omitempty"`
	} `json:"status,omitzero"`
}

func (w *widget) DeepCopyObject() runtime.Object { return typed(w) }

func typed(obj engine.Object) engine.Object {
	w := &widget{}
	must(0, runtime.DefaultUnstructuredConverter.FromUnstructured(must(runtime.DefaultUnstructuredConverter.ToUnstructured(obj)), w))
	return w
}

func request(verb engine.Verb) engine.Request {
	return engine.Request{Key: widgetKey, GVK: widgetKind, Verb: verb}
}

func update(obj engine.Object) engine.Request {
	req := request(engine.Update)
	req.Object = obj
	return req
}

func patchOf(patchType types.PatchType, text string) engine.Request {
	req := request(engine.Patch)
	req.Patch = must(patch.Parse(patchType, must(yaml.YAMLToJSON([]byte(placeholders.Replace(text))))))
	return req
}

func merge(text string) engine.Request      { return patchOf(types.MergePatchType, "{"+text+"}") }
func operations(text string) engine.Request { return patchOf(types.JSONPatchType, "["+text+"]") }

func apply(manager, text string) engine.Request {
	req := patchOf(types.ApplyPatchType, "{"+text+"}")
	req.Verb, req.FieldManager = engine.Apply, manager
	return req
}

func status(req engine.Request) engine.Request {
	req.Subresource = "status"
	return req
}

func with(req engine.Request, change func(*engine.Request)) engine.Request {
	change(&req)
	return req
}

func paths(text string) fieldpath.Patterns { return fieldpath.Patterns{must(fieldpath.Parse(text))} }
