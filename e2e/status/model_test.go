package status_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// The model plays random steps against one Widget. Before each write through the
// wrapper, it sends the same write unwrapped as a dry run, so the server itself
// says what would have been stored. The wrapper's result must mean the same.
//
// One difference is allowed: a skip while all that the cache has yet to see is
// foreign. That is as if the write had come just before the foreign one, whose
// event then starts another reconcile. So each run ends by letting the cache
// catch up and writing once more, with no exception.

const stepsPerRun = 100

func init() {
	// Seeded and short. `make model` runs 100,000 steps.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "10", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

type step struct {
	Action, Verb string
	Phase, Cause string
	Reversed     bool
}

var steps = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) step {
	return step{
		Action: rapid.SampledFrom([]string{
			"write", "settle", "repeat", "advance", "write", "settle", "repeat", "catch up", "write back", "write back", "settle", "settle",
			"lose answer", "edit spec", "foreign write", "foreign edit", "delete", "foreign delete", "restart",
		}).Draw(t, "action"),
		Verb:     rapid.SampledFrom(slices.Sorted(maps.Keys(verbs))).Draw(t, "verb"),
		Phase:    rapid.SampledFrom([]string{"A", "B", ""}).Draw(t, "phase"),
		Cause:    rapid.SampledFrom([]string{"denied", "missing", ""}).Draw(t, "cause"),
		Reversed: rapid.Bool().Draw(t, "reversed"),
	}
}), stepsPerRun, stepsPerRun)

func (s step) status() harness.WidgetStatus {
	var status harness.WidgetStatus
	if s.Cause != "" {
		status = failing(s.Cause)
	}
	if status.Phase = s.Phase; s.Reversed {
		slices.Reverse(status.Conditions)
	}
	return status
}

// meaningOf is the model's own idea of meaning, which shares no code with the library's.
func meaningOf(w *widget) string {
	if w == nil {
		return "gone"
	}
	cause := func(message string) string { return strings.Split(message, ",")[0] }
	parts := []string{"phase " + w.Status.Phase, "error " + cause(w.Status.LastError)}
	for _, c := range w.Status.Conditions {
		parts = append(parts, fmt.Sprint(c.Type, c.Status, c.Reason, cause(c.Message)))
	}
	for _, entry := range w.ManagedFields {
		if entry.Operation == metav1.ManagedFieldsOperationApply {
			parts = append(parts, fmt.Sprint("applied by ", entry.Manager, strings.Contains(entry.FieldsV1.GetRawString(), "f:phase")))
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, "; ")
}

// A change is an event that the cache has yet to see. state is nil after a delete.
type change struct {
	state *widget
	own   bool
}

type model struct {
	*rig
	guarded    bool
	wrapped    client.Client
	oracle     client.Client
	dryAnswer  *widget
	loseAnswer bool
	current    *widget
	unseen     []change
	last       step
	previous   step
	tally      *tally
}

type tally struct{ steps, writes, skips int }

func newModel(t *testing.T, guarded bool, tally *tally) *model {
	m := &model{guarded: guarded, tally: tally, last: step{Verb: "Update"}, previous: step{Verb: "Update"}}
	m.rig = newRig(t, func(env *harness.Env) {
		env.Config.ContentType = runtime.ContentTypeJSON
		env.Config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return harness.RoundTripperFunc(func(req *http.Request) (*http.Response, error) { return m.intercept(next, req) })
		})
	})
	m.oracle = client.NewDryRunClient(m.cache)
	m.wrapped = inNewProcess(m.wrap())
	m.must(m.Client.Delete(t.Context(), m.empty()))
	m.create()
	m.current = m.stored()
	m.catchUp()
	return m
}

// create gives the Widget a spec, as real objects have. One that loses its last
// field loses its managedFields, and looks as if a cache had stripped them,
// which leaves ownership to the refresh.
func (m *model) create() {
	w := &widget{Spec: harness.WidgetSpec{Color: "red"}}
	w.Namespace, w.Name = m.key.Namespace, m.key.Name
	m.must(m.Client.Create(m.t.Context(), w))
}

func (m *model) resize(c client.Client) {
	patch := fmt.Appendf(nil, `{"spec":{"size":%d}}`, m.tally.steps+1)
	m.must(c.Patch(m.t.Context(), m.empty(), client.RawPatch("application/merge-patch+json", patch)))
}

var errLost = errors.New("the answer was lost")

func (m *model) intercept(next http.RoundTripper, req *http.Request) (*http.Response, error) {
	resp, err := next.RoundTrip(req)
	switch {
	case err != nil:
	case req.URL.Query().Has("dryRun"):
		if resp.StatusCode == http.StatusOK {
			m.dryAnswer = &widget{}
			m.must(peekJSON(resp, m.dryAnswer))
		}
	case m.loseAnswer:
		return nil, errors.Join(errLost, resp.Body.Close())
	}
	return resp, err
}

// observe queues the server's state for the cache, if it is new.
func (m *model) observe(own bool) {
	state := &widget{}
	if err := m.Client.Get(m.t.Context(), m.key, state); apierrors.IsNotFound(err) {
		state = nil
	} else {
		m.must(err)
	}
	if !reflect.DeepEqual(state, m.current) {
		m.current, m.unseen = state, append(m.unseen, change{state, own})
	}
}

func (m *model) advance(events int) {
	if events = min(events, len(m.unseen)); events == 0 {
		return
	}
	state := m.unseen[events-1].state
	m.unseen, m.cache.objects = m.unseen[events:], map[reflect.Type]client.Object{}
	if state != nil {
		u := m.empty()
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(state)
		m.must(err)
		u.Object = content
		u.SetGroupVersionKind(m.gvk)
		m.cache.objects[reflect.TypeOf(state)], m.cache.objects[reflect.TypeOf(u)] = state, u
	}
}

func (m *model) write(s step, loseAnswer bool) error {
	if s.Phase != m.last.Phase || s.Cause != m.last.Cause {
		m.previous = m.last
	}
	m.last = s
	if !m.guarded {
		m.wrapped = inNewProcess(m.wrapped)
	}
	status := s.status()
	m.dryAnswer = m.current
	wantErr := verbs[s.Verb](m.rig, m.oracle, status)
	onlyForeign := len(m.unseen) > 0 && !slices.ContainsFunc(m.unseen, func(c change) bool { return c.own })

	var err error
	m.loseAnswer = loseAnswer
	sent := m.writes(func() { err = verbs[s.Verb](m.rig, m.wrapped, status) })
	m.loseAnswer = false
	m.Requests.Reset()
	m.observe(true)
	m.tally.writes++
	if sent == 0 && err == nil {
		if m.tally.skips++; onlyForeign {
			return nil
		}
	}
	if !errors.Is(err, errLost) && ((err == nil) != (wantErr == nil) || apierrors.ReasonForError(err) != apierrors.ReasonForError(wantErr)) {
		return fmt.Errorf("got error %w; unwrapped gets %w", err, wantErr)
	}
	if got, want := meaningOf(m.current), meaningOf(m.dryAnswer); got != want {
		return fmt.Errorf("after %d requests the server stores %q; unwrapped it would store %q", sent, got, want)
	}
	return nil
}

func (m *model) play(s step) error {
	ctx := m.t.Context()
	m.tally.steps++
	recreate := func(c client.Client, own bool) {
		m.must(c.Delete(ctx, m.empty()))
		m.observe(own)
		m.create()
		m.observe(false)
	}
	switch s.Action {
	case "write", "lose answer":
		return m.write(s, s.Action == "lose answer")
	case "settle":
		m.advance(len(m.unseen))
		return m.write(m.last, false)
	case "repeat":
		return m.write(m.last, false)
	case "write back":
		return m.write(m.previous, false)
	case "advance":
		m.advance(1)
	case "catch up":
		m.advance(len(m.unseen))
	case "edit spec":
		m.resize(m.wrapped)
		m.observe(true)
	case "foreign edit":
		m.resize(m.Client)
		m.observe(false)
	case "foreign write":
		m.must(update(m.rig, client.WithFieldOwner(m.Client, "someone-else"), s.status()))
		m.observe(false)
	case "delete":
		recreate(m.wrapped, true)
	case "foreign delete":
		recreate(m.Client, false)
	case "restart":
		m.advance(len(m.unseen))
		m.wrapped = inNewProcess(m.wrap())
	}
	return nil
}

func (m *model) run(steps []step) error {
	for i, s := range steps {
		if err := m.play(s); err != nil {
			return fmt.Errorf("step %d, %+v, writing %+v: %w", i, s, m.last, err)
		}
	}
	m.advance(len(m.unseen))
	if err := m.write(m.last, false); err != nil {
		return fmt.Errorf("once quiet, writing %+v: %w", m.last, err)
	}
	return nil
}

func TestModel(t *testing.T) {
	t.Parallel()
	var total tally
	rapid.Check(t, func(rt *rapid.T) {
		if err := newModel(t, true, &total).run(steps.Draw(rt, "steps")); err != nil {
			rt.Fatal(err)
		}
	})
	t.Logf("%d steps, %d status writes, %d of them skipped", total.steps, total.writes, total.skips)
	if total.skips == 0 {
		t.Error("Nothing was skipped, so this test shows nothing")
	}
}

func TestWithoutTheLedgerTheModelFails(t *testing.T) {
	t.Parallel()
	for seed := range 10 {
		if err := newModel(t, false, &tally{}).run(steps.Example(seed)); err != nil {
			t.Logf("Run %d failed, as it should: %v", seed, err)
			return
		}
	}
	t.Error("Ten runs passed with a ledger that remembers nothing")
}

func peekJSON(resp *http.Response, into *widget) error {
	data, err := io.ReadAll(resp.Body)
	err = errors.Join(err, resp.Body.Close(), json.Unmarshal(data, into))
	resp.Body = io.NopCloser(bytes.NewReader(data))
	return err
}
