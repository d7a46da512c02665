package statusquo_test

// These tests are of how Wrap puts the parts together. What it does to loops is
// tested on a real API server, in e2e.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/dependent"
	"github.com/statusquo/statusquo/statuswriter"
)

// A fakeManager is never started, and sends nothing anywhere.
type fakeManager struct {
	manager.Manager
	client   client.Client
	recorder *record.FakeRecorder
}

func (m fakeManager) GetClient() client.Client                        { return m.client }
func (m fakeManager) GetRESTMapper() meta.RESTMapper                  { return m.client.RESTMapper() }
func (m fakeManager) GetScheme() *runtime.Scheme                      { return m.client.Scheme() }
func (m fakeManager) GetLogger() logr.Logger                          { return logr.Discard() }
func (m fakeManager) GetEventRecorderFor(string) record.EventRecorder { return m.recorder }

var podKey = client.ObjectKey{Namespace: "default", Name: "web"}

func newManager() fakeManager {
	mgr, err := manager.New(&rest.Config{Host: "http://127.0.0.1:1"}, manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		panic(err)
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: podKey.Namespace, Name: podKey.Name}}
	return fakeManager{mgr, fake.NewClientBuilder().WithObjects(pod).Build(), record.NewFakeRecorder(2)}
}

// effects says which repeats a manager holds back.
type effects struct{ noise, noOp, apply, event bool }

func effectsOf(t *testing.T, inner fakeManager, mgr manager.Manager, message, repeat string) (e effects) {
	t.Helper()
	c, pod := mgr.GetClient(), &corev1.Pod{}
	skips := func(write func() error) bool {
		if err := c.Get(t.Context(), podKey, pod); err != nil {
			t.Fatal(err)
		}
		before := pod.ResourceVersion
		if err := write(); err != nil {
			t.Fatal(err)
		}
		return inner.client.Get(t.Context(), podKey, pod) == nil && pod.ResourceVersion == before
	}
	status := func(message string) func() error {
		return func() error { pod.Status.Message = message; return c.Status().Update(t.Context(), pod) }
	}
	apply := func() error {
		return c.Apply(t.Context(), corev1ac.Pod(podKey.Name, podKey.Namespace).WithLabels(map[string]string{"a": "b"}), client.FieldOwner("test"))
	}
	if skips(apply) {
		t.Fatal("A first apply was skipped")
	}
	e.apply = skips(apply)
	if skips(status(message)) {
		t.Fatal("A first status was skipped")
	}
	e.noOp = skips(status(message))
	e.noise = skips(status(repeat))
	recorder := mgr.GetEventRecorderFor("test") //nolint:staticcheck // Crossplane still uses it.
	recorder.Event(pod, "Warning", "Failed", message)
	recorder.Event(pod, "Warning", "Failed", repeat)
	first, second := <-inner.recorder.Events, <-inner.recorder.Events
	e.event = first == second
	return e
}

func TestSwitches(t *testing.T) {
	all := effects{true, true, true, true}
	cases := map[string]struct {
		mode   string
		option statusquo.Option
		want   effects
	}{
		"Default":      {want: all},
		"NoMasking":    {option: statusquo.Disable(statusquo.Masking), want: effects{noOp: true, apply: true}},
		"NoStatus":     {option: statusquo.Disable(statusquo.StatusSkipping), want: effects{apply: true, event: true}},
		"NoDependents": {option: statusquo.Disable(statusquo.DependentSkipping), want: effects{noise: true, noOp: true, event: true}},
		"NoFolding":    {option: statusquo.Disable(statusquo.EventFolding), want: effects{noise: true, noOp: true, apply: true}},
		"NoBrake":      {option: statusquo.Disable(statusquo.Brake), want: all},
		"ObserveOnly":  {option: statusquo.ObserveOnly()},
		"Observe":      {mode: "observe"},
		"Off":          {mode: "off"},
		"WithStatus":   {option: statusquo.WithStatus(statuswriter.CompareExactly()), want: effects{noOp: true, apply: true, event: true}},
		"WithDependents": {
			option: statusquo.WithDependents(dependent.ForKind(schema.GroupKind{Kind: "Pod"}, dependent.ObserveOnly())),
			want:   effects{noise: true, noOp: true, event: true},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Setenv("STATUSQUO_MODE", tc.mode)
			inner := newManager()
			mgr := statusquo.Wrap(statusquo.Wrap(inner, tc.option)) // The second must keep the option.
			if got := effectsOf(t, inner, mgr, "bad pointer 0xc000123456", "bad pointer 0xc000abcdef"); got != tc.want {
				t.Errorf("Got %+v, want %+v", got, tc.want)
			}
		})
	}
}

func TestOneCleanerServesAllLayers(t *testing.T) {
	inner := newManager()
	mgr := statusquo.Wrap(inner, statusquo.WithCleaner(cleanerr.New(cleanerr.WithPattern("colour", regexp.MustCompile("red|blue")))))
	if got := effectsOf(t, inner, mgr, "failed: red", "failed: blue"); !got.noise || !got.event {
		t.Errorf("Got %+v", got)
	}
}

// logTo returns an option that appends the lines up to V(verbosity) to log.
func logTo(log *[]string, verbosity int) statusquo.Option {
	return statusquo.WithLogger(funcr.New(func(_, line string) { *log = append(*log, line) }, funcr.Options{Verbosity: verbosity}))
}

func TestWritesAreLoggedToTheGivenLogger(t *testing.T) {
	for verbosity, want := range []bool{false, true} {
		var log []string
		inner := newManager()
		effectsOf(t, inner, statusquo.Wrap(inner, logTo(&log, verbosity)), "a", "b")
		for _, outcome := range []string{"sent", "skipped"} {
			if strings.Contains(strings.Join(log, "\n"), `"outcome"="`+outcome+`"`) != want {
				t.Errorf("At V(%d), want a line for a write that is %s to be %v; the log has %q", verbosity, outcome, want, log)
			}
		}
	}
}

type shardedManager struct{ fakeManager }

func (shardedManager) Shard() int { return 0 }

type tenantClient struct{ client.Client }

func (tenantClient) Tenant() string { return "" }

func TestHiddenMethodsAreLogged(t *testing.T) {
	plain, withTenant := newManager(), newManager()
	withTenant.client = tenantClient{withTenant.client}
	for name, tc := range map[string]struct {
		mgr  manager.Manager
		want []string
	}{
		"Upstream":       {mgr: plain.Manager},
		"NoExtraMethods": {mgr: plain},
		"Manager":        {shardedManager{plain}, []string{`["Shard"]`}},
		"Client":         {withTenant, []string{`["Tenant"]`}},
	} {
		t.Run(name, func(t *testing.T) {
			var log []string
			statusquo.Wrap(tc.mgr, logTo(&log, 0)).GetClient()
			if !slices.EqualFunc(log, tc.want, strings.Contains) {
				t.Errorf("Got the log %q, want lines with %q", log, tc.want)
			}
		})
	}
}

func TestBadOptionsPanic(t *testing.T) {
	for name, build := range map[string]func(){
		"Wrap":           func() { statusquo.Wrap(nil) },
		"WrapConfig":     func() { statusquo.WrapConfig(nil) },
		"MaxStoredBytes": func() { statusquo.MaxStoredBytes(0) },
		"WithCleaner":    func() { statusquo.WithCleaner(nil) },
		"Disable":        func() { statusquo.Disable(0) },
		"Budget":         func() { statusquo.Budget(0) },
		"MaxDelay":       func() { statusquo.MaxDelay(0) },
		"BrakeForKind":   func() { statusquo.BrakeForKind(schema.GroupKind{}) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !regexp.MustCompile(`^statusquo\.` + name + `: .`).MatchString(got) {
					t.Errorf("%s: got the panic %q", name, got)
				}
			}()
			build()
		}()
	}
}
