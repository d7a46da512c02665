package dependent_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/dependent"
)

// A controller writes one ConfigMap. Its methods return how many writes reached the server.
type controller struct {
	t      *testing.T
	server *server
	client client.Client
	key    client.ObjectKey
}

func newController(t *testing.T, opts ...dependent.Option) *controller {
	s := newServer()
	return &controller{t: t, server: s, client: dependent.WrapClient(s, opts...), key: newKey()}
}

func (c *controller) count(times int, write func() error) int {
	c.t.Helper()
	before := c.server.writes
	for range times {
		if err := write(); err != nil {
			c.t.Fatal(err)
		}
	}
	return c.server.writes - before
}

func (c *controller) get() *corev1.ConfigMap {
	c.t.Helper()
	live := &corev1.ConfigMap{}
	if err := c.client.Get(c.t.Context(), c.key, live); client.IgnoreNotFound(err) != nil {
		c.t.Fatal(err)
	}
	return live
}

func (c *controller) applyUnread(times int, color string) int {
	c.t.Helper()
	return c.count(times, func() error {
		return c.client.Apply(c.t.Context(), settings(c.key, color), client.FieldOwner("us"), client.ForceOwnership)
	})
}

func (c *controller) apply(times int, color string) int {
	c.t.Helper()
	c.get()
	return c.applyUnread(times, color)
}

func (c *controller) update(times int) int {
	c.t.Helper()
	return c.count(times, func() error { return c.client.Update(c.t.Context(), c.get()) })
}

func TestWhatIsSkipped(t *testing.T) {
	configMaps, secrets := schema.GroupKind{Kind: "ConfigMap"}, schema.GroupKind{Kind: "Secret"}
	cases := map[string]struct {
		reason, mode     string
		opts             []dependent.Option
		applies, updates int // Of 3 each.
	}{
		"Default":     {reason: "The first of each is the proof.", applies: 1, updates: 1},
		"ZeroOption":  {reason: "It does nothing.", opts: []dependent.Option{{}}, applies: 1, updates: 1},
		"AppliesOnly": {reason: "An update may be a lock.", opts: []dependent.Option{dependent.SkipUpdates(false)}, applies: 1, updates: 3},
		"ThisKind": {
			reason: "A kind's options come last, wherever they stand.", applies: 1, updates: 1,
			opts: []dependent.Option{dependent.ForKind(configMaps, dependent.SkipUpdates(true)), dependent.SkipUpdates(false)},
		},
		"OtherKind":   {reason: "Its options stay with it.", opts: []dependent.Option{dependent.ForKind(secrets, dependent.ObserveOnly())}, applies: 1, updates: 1},
		"ObserveOnly": {reason: "It only counts.", opts: []dependent.Option{dependent.ObserveOnly()}, applies: 3, updates: 3},
		"ModeObserve": {reason: "The environment overrides the options.", mode: "observe", applies: 3, updates: 3},
		"ModeOff":     {reason: "The environment overrides the options.", mode: "off", applies: 3, updates: 3},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Setenv("STATUSQUO_MODE", tc.mode)
			c := newController(t, tc.opts...)
			if applies, updates := c.apply(3, "blue"), c.update(3); applies != tc.applies || updates != tc.updates {
				t.Errorf("Sent %d applies and %d updates, want %d and %d\n%s", applies, updates, tc.applies, tc.updates, tc.reason)
			}
		})
	}
}

func TestNoSkipLasts(t *testing.T) {
	cases := map[string]struct {
		opts  []dependent.Option
		limit time.Duration
	}{
		"Default":      {limit: 15 * time.Minute},
		"RefreshAfter": {[]dependent.Option{dependent.RefreshAfter(time.Hour)}, time.Hour},
	}
	writes := map[string]func(*controller) int{
		"Apply":  func(c *controller) int { return c.apply(2, "blue") },
		"Update": func(c *controller) int { return c.update(2) },
	}
	for name, tc := range cases {
		for verb, write := range writes {
			t.Run(name+"/"+verb, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					c := newController(t, tc.opts...)
					c.apply(1, "blue")
					write(c)
					for range 2 {
						time.Sleep(tc.limit * 9 / 10)
						if sent := write(c); sent != 0 {
							t.Errorf("Sent %d writes before the last tenth of %v", sent, tc.limit)
						}
						time.Sleep(tc.limit / 10)
						if sent := write(c); sent != 1 {
							t.Errorf("Sent %d writes after %v, want 1", sent, tc.limit)
						}
					}
				})
			})
		}
	}
}

func TestTrustFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if sent := newController(t).applyUnread(3, "blue"); sent != 3 {
			t.Errorf("Without trust, %d of 3 applies of an unreadable kind were sent", sent)
		}
		c := newController(t, dependent.TrustFor(time.Minute))
		c.applyUnread(1, "blue")
		time.Sleep(time.Minute - time.Nanosecond)
		if sent := c.applyUnread(2, "blue"); sent != 0 {
			t.Errorf("Sent %d applies within the minute", sent)
		}
		time.Sleep(time.Nanosecond)
		if sent := c.applyUnread(2, "blue"); sent != 1 {
			t.Errorf("Sent %d applies after the minute, want 1", sent)
		}
	})
}

func TestTrustedAnswerIsNotTheCallersMemory(t *testing.T) {
	c := newController(t, dependent.TrustFor(time.Hour))
	for range 3 {
		u := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "ConfigMap", "data": map[string]any{"color": "blue"},
			"metadata": map[string]any{"namespace": c.key.Namespace, "name": c.key.Name},
		}}
		if err := c.client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(u), client.FieldOwner("us")); err != nil {
			t.Fatal(err)
		}
		data := u.Object["data"].(map[string]any)
		if data["color"] != "blue" || c.server.writes != 1 {
			t.Fatalf("An apply left %v after %d writes, want blue after 1", data, c.server.writes)
		}
		data["color"] = "edited after the apply"
	}
}

func TestApplyAfterAnUnknownOutcomeIsSent(t *testing.T) {
	c := newController(t)
	c.apply(2, "green")
	c.server.fail = context.DeadlineExceeded
	if err := c.client.Apply(t.Context(), settings(c.key, "red"), client.FieldOwner("us"), client.ForceOwnership); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("Apply returned %v, want the server's error", err)
	}
	if sent := c.apply(2, "green"); sent != 1 || c.get().Data["color"] != "green" {
		t.Errorf("%d applies left %v, want 1 that restores green", sent, c.get().Data)
	}
}

func TestSenselessOptionsPanic(t *testing.T) {
	kind := schema.GroupKind{Group: "apps", Kind: "Deployment"}
	cases := map[string]func(){
		"RefreshAfter":   func() { dependent.RefreshAfter(0) },
		"TrustFor":       func() { dependent.TrustFor(-time.Second) },
		"ForKind/Empty":  func() { dependent.ForKind(schema.GroupKind{}) },
		"ForKind/Nested": func() { dependent.ForKind(kind, dependent.ForKind(kind)) },
		"IgnorePaths":    func() { dependent.IgnorePaths("metadata.annotations.example.com/stamp") },
		"WithCleaner":    func() { dependent.WithCleaner(nil) },
	}
	for name, build := range cases {
		t.Run(name, func(t *testing.T) {
			defer func() {
				option, _, _ := strings.Cut(name, "/")
				if message, _ := recover().(string); !strings.HasPrefix(message, "dependent."+option+": ") {
					t.Errorf("Panicked with %q, want a message that names the option", message)
				}
			}()
			build()
		})
	}
}
