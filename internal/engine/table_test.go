package engine_test

// This file runs the tables in the others. A case is a list of writes to one object.
// Each step says what the cache shows, what is written, and what must become of it.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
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
	// lateFails has the errors with which the first late writes are answered.
	lateFails []error
	steps     []step
}

type step struct {
	// after is how long to wait first, on a virtual clock.
	after time.Duration
	// cached is the source's copy. If it is nil, the source shows the last one again, or
	// the last response if that came later: a cache that keeps up.
	cached engine.Object
	// unreadable says that the source has no copy.
	unreadable bool
	// write is zero for a step that only waits.
	write engine.Request
	// returns or fails is the server's response, if the write is sent. Without
	// either, the server returns the cached copy: nothing changed.
	returns engine.Object
	fails   error
	// inFlight leaves the write without a response.
	inFlight bool

	// read is how long ago the copy was read from the server. If it is 0, the copy is a cache's.
	read time.Duration

	// want is the reason of the decision, and tells whether that is to skip.
	want engine.Reason
	// sends is the body that must go out in place of the caller's. If it is empty, the caller's must.
	sends string
	// answer, unless it is empty, is the status that the caller must get after a skip.
	answer string
	// late is what must have been sent late since the step before, each as "when: body".
	late []string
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
	return slices.Contains([]engine.Reason{engine.Unchanged, engine.OnlyNoise, engine.Learnt, engine.Remembered}, reason)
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

// A source is an adapter with one copy. It answers a late write by storing it.
type source struct {
	mu    sync.Mutex
	copy  engine.Copy
	start time.Time
	fails []error
	late  []string
}

func watching(cached engine.Object) *source {
	return &source{copy: engine.Copy{Object: cached, Watched: true}, start: time.Now()}
}

func (s *source) Copy(bool) (engine.Copy, engine.Reason) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.copy.Object == nil {
		return engine.Copy{}, engine.Unreadable
	}
	return s.copy, ""
}

func (s *source) Detach() engine.LateSender { return lateSender{s} }

func (s *source) show(c engine.Copy) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.copy = c
}

func (s *source) takeLate() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	late := s.late
	s.late = nil
	return late
}

type lateSender struct{ *source }

func (lateSender) Guard(_ context.Context, part func()) { part() }

func (s lateSender) Copy(context.Context, *engine.Request) engine.Copy {
	found, _ := s.source.Copy(false)
	return found
}

func (s lateSender) Send(_ context.Context, d *engine.Decision) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.late = append(s.late, fmt.Sprintf("%v: %s", time.Since(s.start).Round(time.Second), textOf(*d.Body)))
	if len(s.fails) > 0 {
		d.Record(engine.Response{Err: s.fails[0]})
		s.fails = s.fails[1:]
		return
	}
	body := *d.Body
	if body.Type == types.ApplyPatchType {
		body.Type = types.MergePatchType
	}
	result := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(must(body.ApplyTo(must(jsontree.Of(s.copy.Object)), widgetKind)))}
	result.SetResourceVersion(strconv.Itoa(must(strconv.Atoi(body.ResourceVersion())) + 1))
	result.SetManagedFields(s.copy.Object.GetManagedFields())
	s.copy.Object = result
	d.Record(engine.Response{Object: result})
}

// textOf returns a body in the notation of the tables, less what only names the object.
func textOf(body patch.Patch) string {
	if body.Fields != nil {
		body.Fields = jsontree.Strip(body.Fields, "name", "uid")
	}
	text := strings.NewReplacer(`":`, ": ", `"`, "", ",", ", ").Replace(string(must(body.Encode())))
	text = strings.NewReplacer("bad pointer 0xc000123456", "$NOISE1", "bad pointer 0xc000abcdef", "$NOISE2", "metadata: {}, ", "").Replace(text)
	return text[1 : len(text)-1]
}

func (tc testCase) play(t *testing.T) {
	e := newEngine(tc)
	src := watching(nil)
	src.fails = tc.lateFails
	var cached engine.Object
	for i, s := range tc.steps {
		time.Sleep(s.after)
		synctest.Wait()
		if shown, _ := src.Copy(false); shown.Object != nil {
			cached = shown.Object
		}
		if s.cached != nil {
			cached = s.cached
		}
		src.show(s.copyOf(cached))
		if s.write.Verb != 0 {
			if response := s.play(t, e, src, cached); response != nil {
				cached = response
				src.show(s.copyOf(cached))
			}
		}
		if late := src.takeLate(); !slices.Equal(late, s.late) {
			t.Errorf("Sent late: %q, want %q", late, s.late)
		}
		if t.Failed() {
			t.Fatalf("That was step %d. %s", i+1, tc.reason)
		}
	}
}

func (s step) copyOf(cached engine.Object) engine.Copy {
	switch {
	case s.unreadable:
		return engine.Copy{}
	case s.read > 0:
		return engine.Copy{Object: cached, ReadAt: time.Now().Add(-s.read), Verbatim: true}
	default:
		return engine.Copy{Object: cached, Watched: true}
	}
}

// play returns what the cache shows afterwards, or nil if that stays.
func (s step) play(t *testing.T, e *engine.Engine, src *source, cached engine.Object) engine.Object {
	d := e.Decide(t.Context(), &s.write, src)
	if d.Reason != s.want || (d.Outcome != engine.Sent) != isSkip(s.want) {
		t.Errorf("It was %s because %s, want %s", d.Outcome, d.Reason, s.want)
	}
	var sends string
	if d.Body != nil {
		sends = textOf(*d.Body)
	}
	if d.Outcome != engine.Skipped && sends != s.sends {
		t.Errorf("The body is rewritten to %q, want %q", sends, s.sends)
	}
	if s.answer != "" && d.Answer != nil {
		if got := must(jsontree.Of(d.Answer)); !jsontree.Equal(got["status"], tree(s.answer)["status"]) || d.Answer.GetResourceVersion() != cached.GetResourceVersion() {
			t.Errorf("The caller gets %v, want %s at the stored version", got, s.answer)
		}
	}
	if d.Outcome == engine.Skipped || s.inFlight {
		return nil
	}
	response := cached
	if s.returns != nil {
		response = s.returns
	}
	d.Record(engine.Response{Object: response, Err: s.fails, AsTyped: func() engine.Object { return typed(response) }})
	return s.returns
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

// at returns the Widget at a resourceVersion, with the given content. Its managedFields list all of that.
func at(version, text string) *unstructured.Unstructured {
	u := stripped(version, text)
	rest := jsontree.Object{}
	if spec := u.Object["spec"]; spec != nil {
		rest["spec"] = spec
	}
	owning(u, "creator", "Update", "", fieldsOf(rest))
	if status := u.Object["status"]; status != nil {
		owning(u, "controller", "Update", "status", fieldsOf(jsontree.Object{"status": status}))
	}
	return u
}

// fieldsOf lists the fields of o as managedFields do. It takes each list for an atomic one.
func fieldsOf(o jsontree.Object) string {
	var fields []string
	for name, value := range o {
		child, _ := value.(jsontree.Object)
		fields = append(fields, fmt.Sprintf(`"f:%s":%s`, name, fieldsOf(child)))
	}
	return "{" + strings.Join(fields, ",") + "}"
}

// stripped is like at, for an object without managedFields.
func stripped(version, text string) *unstructured.Unstructured {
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
	req.Object = obj.DeepCopyObject().(engine.Object)
	req.Object.SetManagedFields(nil)
	_, req.CallerIsTyped = obj.(*widget)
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
