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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// The model plays random steps against one Widget. Before each write through the
// wrapper, it sends the same write unwrapped as a dry run, so the server itself
// says what would have been stored. The wrapper's result must mean the same.
//
// Several writers take turns: two wrapped clients on one lagging cache, a client from a
// wrapped config whose watch lags as that cache does, and one that is built for each pass.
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
	Writer       string
	Phase, Cause string
	Reversed     bool
}

var steps = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) step {
	return step{
		Action: rapid.SampledFrom([]string{
			"write", "settle", "repeat", "advance", "write", "settle", "repeat", "catch up", "write back", "write back", "settle", "settle",
			"two writes", "two writes", "other writer",
			"lose response", "edit spec", "foreign write", "foreign edit", "delete", "foreign delete", "restart",
		}).Draw(t, "action"),
		Verb:     rapid.SampledFrom(slices.Sorted(maps.Keys(modelVerbs))).Draw(t, "verb"),
		Writer:   rapid.SampledFrom([]string{firstClient, secondClient, watchingConfig, configPerPass}).Draw(t, "writer"),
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
	parts := []string{"color " + w.Spec.Color, "phase " + w.Status.Phase, "error " + cause(w.Status.LastError)}
	for _, c := range w.Status.Conditions {
		parts = append(parts, fmt.Sprint(c.Type, c.Status, c.Reason, cause(c.Message)))
	}
	for _, entry := range w.ManagedFields {
		if entry.Operation == metav1.ManagedFieldsOperationApply {
			parts = append(parts, fmt.Sprint("applied by ", entry.Manager, entry.Subresource, strings.Contains(entry.FieldsV1.GetRawString(), "f:phase")))
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, "; ")
}

// A change is an event that the cache has yet to see. state is nil after a delete.
type change struct {
	state *unstructured.Unstructured
	own   bool
}

type model struct {
	*rig
	guarded bool
	*process
	dryResponse  *widget
	loseResponse bool
	current      *widget
	unseen       []change
	// seen is the object as the cache shows it, or nil.
	seen     *unstructured.Unstructured
	last     step
	previous step
	tally    *tally
}

type tally struct {
	steps, writes int
	skips         map[string]int // By writer.
}

func newModel(t *testing.T, guarded bool, tally *tally) *model {
	m := &model{guarded: guarded, tally: tally, last: step{Verb: "Update", Writer: firstClient}, previous: step{Verb: "Update", Writer: firstClient}}
	m.rig = newRig(t, func(env *harness.Env) {
		env.Config.ContentType = runtime.ContentTypeJSON
		env.Config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return harness.RoundTripperFunc(func(req *http.Request) (*http.Response, error) { return m.intercept(next, req) })
		})
	})
	m.must(m.Client.Delete(t.Context(), m.empty()))
	m.create()
	m.observe(false)
	m.restart()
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

var errLost = errors.New("the response was lost")

func (m *model) intercept(next http.RoundTripper, req *http.Request) (*http.Response, error) {
	resp, err := next.RoundTrip(req)
	switch {
	case err != nil:
	case req.URL.Query().Has("dryRun"):
		if resp.StatusCode == http.StatusOK {
			m.dryResponse = &widget{}
			m.must(peekJSON(resp, m.dryResponse))
		}
	case m.loseResponse && req.Method != http.MethodGet:
		return nil, errors.Join(errLost, resp.Body.Close())
	}
	return resp, err
}

// observe queues the server's state for the cache, if it is new.
func (m *model) observe(own bool) {
	u := m.empty()
	var state *widget
	if err := m.Client.Get(m.t.Context(), m.key, u); apierrors.IsNotFound(err) {
		u = nil
	} else {
		m.must(err)
		state = m.typed(u)
	}
	if !reflect.DeepEqual(state, m.current) {
		m.current, m.unseen = state, append(m.unseen, change{u, own})
	}
}

func (m *model) typed(u *unstructured.Unstructured) *widget {
	w := &widget{}
	m.must(runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, w))
	w.TypeMeta = metav1.TypeMeta{}
	return w
}

func (m *model) advance(events int) {
	for range min(events, len(m.unseen)) {
		state := m.unseen[0].state
		m.unseen, m.cache.objects = m.unseen[1:], map[reflect.Type]client.Object{}
		if state != nil {
			m.cache.objects[reflect.TypeFor[*widget]()], m.cache.objects[reflect.TypeOf(state)] = m.typed(state), state
		}
		if m.process != nil {
			m.deliver(m.seen, state)
		}
		m.seen = state
	}
}

func (m *model) restart() {
	m.advance(len(m.unseen))
	m.process = m.start(m.seen)
}

func (m *model) write(s step, loseResponse bool) error {
	if s.Phase != m.last.Phase || s.Cause != m.last.Cause {
		m.previous = m.last
	}
	m.last = s
	status := s.status()
	return m.compare(s.Writer, loseResponse, func(c client.Client) error { return modelVerbs[s.Verb](m.rig, c, status) })
}

// twoWrites is a pass that writes again without reading: first as the last pass did, and then s.
func (m *model) twoWrites(s step) error {
	held := &widget{}
	c, _ := m.writer(s.Writer)
	if c.Get(m.t.Context(), m.key, held) != nil {
		return nil
	}
	for _, status := range []harness.WidgetStatus{m.last.status(), s.status()} {
		before := held
		before.Status = status
		if err := m.compare(s.Writer, false, func(c client.Client) error {
			held = before.DeepCopy()
			return c.Status().Update(m.t.Context(), held)
		}); err != nil {
			return err
		}
	}
	return nil
}

// compare runs write unwrapped as a dry run, and then through the named writer.
func (m *model) compare(writer string, loseResponse bool, write func(client.Client) error) error {
	if !m.guarded {
		m.process = m.start(m.seen)
	}
	wrapped, unwrapped := m.writer(writer)
	m.dryResponse = m.current
	wantErr := write(client.NewDryRunClient(unwrapped))
	onlyForeign := len(m.unseen) > 0 && !slices.ContainsFunc(m.unseen, func(c change) bool { return c.own })
	if writer == watchingConfig {
		// It has the responses to its writes, and does not need the cache to show them.
		onlyForeign = len(m.unseen) > 0 && !m.unseen[len(m.unseen)-1].own
	}

	m.Requests.Reset()
	m.loseResponse = loseResponse
	err := write(wrapped)
	m.loseResponse = false
	sent := m.Requests.Count(harness.Write)
	m.observe(true)
	m.tally.writes++
	if sent == 0 && err == nil {
		if m.tally.skips[writer]++; onlyForeign && writer != configPerPass {
			return nil
		}
	}
	if !errors.Is(err, errLost) && ((err == nil) != (wantErr == nil) || apierrors.ReasonForError(err) != apierrors.ReasonForError(wantErr)) {
		return fmt.Errorf("got error %w; unwrapped gets %w", err, wantErr)
	}
	if got, want := meaningOf(m.current), meaningOf(m.dryResponse); got != want {
		return fmt.Errorf("after %d requests the server stores %q; unwrapped it would store %q", sent, got, want)
	}
	return nil
}

func (m *model) play(s step) error {
	ctx := m.t.Context()
	m.tally.steps++
	own, _ := m.writer(s.Writer)
	recreate := func(c client.Client, isOwn bool) {
		m.must(c.Delete(ctx, m.empty()))
		m.observe(isOwn)
		m.create()
		m.observe(false)
	}
	switch s.Action {
	case "write", "lose response":
		return m.write(s, s.Action == "lose response")
	case "settle":
		m.advance(len(m.unseen))
		return m.write(m.last, false)
	case "repeat":
		return m.write(m.last, false)
	case "write back":
		return m.write(m.previous, false)
	case "two writes":
		return m.twoWrites(s)
	case "other writer":
		same := m.last
		same.Writer = s.Writer
		return m.write(same, false)
	case "advance":
		m.advance(1)
	case "catch up":
		m.advance(len(m.unseen))
	case "edit spec":
		m.resize(own)
		m.observe(true)
	case "foreign edit":
		m.resize(m.Client)
		m.observe(false)
	case "foreign write":
		m.must(update(m.rig, client.WithFieldOwner(m.Client, "someone-else"), s.status()))
		m.observe(false)
	case "delete":
		recreate(own, true)
	case "foreign delete":
		recreate(m.Client, false)
	case "restart":
		m.restart()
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
	total := tally{skips: map[string]int{}}
	rapid.Check(t, func(rt *rapid.T) {
		if err := newModel(t, true, &total).run(steps.Draw(rt, "steps")); err != nil {
			rt.Fatal(err)
		}
	})
	t.Logf("%d steps, %d writes; skipped: %v", total.steps, total.writes, total.skips)
	if len(total.skips) < 4 {
		t.Error("A writer skipped nothing, so this test shows nothing for it")
	}
}

func TestWithoutTheLedgerTheModelFails(t *testing.T) {
	t.Parallel()
	for seed := range 10 {
		if err := newModel(t, false, &tally{skips: map[string]int{}}).run(steps.Example(seed)); err != nil {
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
