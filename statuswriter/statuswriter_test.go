package statuswriter_test

// These tests are of options and reports, and of working with the fake client,
// as users' tests do. The promises are tested on a real API server, in e2e/status.

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
	dto "github.com/prometheus/client_model/go"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/metrics"
	"github.com/statusquo/statusquo/statuswriter"
)

var key = client.ObjectKey{Name: "n"}

func newFake() client.Client {
	return fake.NewClientBuilder().WithObjects(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: key.Name}}).Build()
}

// write reports whether the edit was sent. The fake client gives each write a new version.
func write(ctx context.Context, t *testing.T, c client.Client, edit func(*corev1.NodeStatus)) (sent bool, returned corev1.NodeStatus) {
	t.Helper()
	node := &corev1.Node{}
	if err := c.Get(ctx, key, node); err != nil {
		t.Fatal(err)
	}
	version := node.ResourceVersion
	edit(&node.Status)
	if err := c.Status().Update(ctx, node); err != nil {
		t.Fatal(err)
	}
	return node.ResourceVersion != version, node.Status
}

func stored(t *testing.T, c client.Client) corev1.NodeStatus {
	t.Helper()
	node := &corev1.Node{}
	if err := c.Get(t.Context(), key, node); err != nil {
		t.Fatal(err)
	}
	return node.Status
}

func condition(message string, second int64) func(*corev1.NodeStatus) {
	return func(s *corev1.NodeStatus) {
		s.Conditions = []corev1.NodeCondition{{Type: "Ready", Status: "False", Reason: "Failed", Message: message, LastTransitionTime: metav1.Unix(second, 0)}}
	}
}

func bootID(id string) func(*corev1.NodeStatus) {
	return func(s *corev1.NodeStatus) { s.NodeInfo.BootID = id }
}

func volumes(names ...corev1.UniqueVolumeName) func(*corev1.NodeStatus) {
	return func(s *corev1.NodeStatus) { s.VolumesInUse = names }
}

const failure, sameFailure = "bad pointer 0xc000123456", "bad pointer 0xc000abcdef"

func TestOptionsDecideWhatIsSent(t *testing.T) {
	ignore := statuswriter.IgnorePaths("status.nodeInfo.bootID")
	cases := map[string]struct {
		option        statuswriter.Option
		first, second func(*corev1.NodeStatus)
		sent          bool
	}{
		"Ignore":    {ignore, bootID("a"), bootID("b"), false},
		"ForKind":   {statuswriter.ForKind(schema.GroupKind{Kind: "Node"}, ignore), bootID("a"), bootID("b"), false},
		"Unordered": {statuswriter.UnorderedPaths("status.volumesInUse"), volumes("a", "b"), volumes("b", "a"), false},
		"Message":   {statuswriter.MessagePaths("status.nodeInfo.*"), bootID(failure), bootID(sameFailure), false},
		"Cleaner": {
			statuswriter.WithCleaner(cleanerr.New(cleanerr.WithPattern("colour", regexp.MustCompile("red|blue")))),
			condition("red", 1), condition("blue", 1), false,
		},
		"Exact":   {statuswriter.CompareExactly(), condition(failure, 1), condition(sameFailure, 1), true},
		"Observe": {statuswriter.ObserveOnly(), condition(failure, 1), condition(failure, 1), true},
	}
	for name, tc := range cases {
		otherKind := statuswriter.ForKind(schema.GroupKind{Group: "apps", Kind: "Deployment"}, statuswriter.CompareExactly(), ignore)
		for i, option := range []statuswriter.Option{tc.option, {}, otherKind} {
			c := statuswriter.WrapClient(newFake(), option)
			write(t.Context(), t, c, tc.first)
			if sent, _ := write(t.Context(), t, c, tc.second); sent != (tc.sent == (i == 0)) {
				t.Errorf("%s, variant %d: sent is %t", name, i, sent)
			}
		}
	}
}

func TestOptionsDecideWhatIsStored(t *testing.T) {
	for name, tc := range map[string]struct {
		option  statuswriter.Option
		message string
		second  int64
	}{
		"Default":     {message: failure, second: 2},
		"Masked":      {statuswriter.StoreMasked(), cleanerr.String(failure), 3},
		"CallerTimes": {statuswriter.KeepTransitionTimes(), sameFailure, 3},
	} {
		c := statuswriter.WrapClient(newFake(), tc.option)
		write(t.Context(), t, c, condition("denied", 1))
		write(t.Context(), t, c, condition(failure, 2))
		write(t.Context(), t, c, condition(sameFailure, 3))
		if got := stored(t, c).Conditions[0]; got.Message != tc.message || got.LastTransitionTime.Unix() != tc.second {
			t.Errorf("%s: the condition is %+v", name, got)
		}
	}
}

func TestInvalidUTF8IsNoBarToRewriting(t *testing.T) {
	c := statuswriter.WrapClient(newFake(), statuswriter.StoreMasked())
	write(t.Context(), t, c, condition("denied", 1))
	_, returned := write(t.Context(), t, c, condition(failure+" in \xe2\x82", 2))
	if got := returned.Conditions[0]; !strings.HasPrefix(got.Message, cleanerr.String(failure)) {
		t.Errorf("The condition is %+v, want a masked message", got)
	}
}

func TestBadOptionsPanicWithTheReason(t *testing.T) {
	for want, build := range map[string]func(){
		"not closed":        func() { statuswriter.IgnorePaths("status.conditions[Ready") },
		"not within status": func() { statuswriter.UnorderedPaths("spec.ports") },
		`"status" is not`:   func() { statuswriter.MessagePaths("status") },
		"always meaningful": func() { statuswriter.IgnorePaths("status.observedGeneration") },
		"not positive":      func() { statuswriter.RefreshAfter(0) },
		"negative":          func() { statuswriter.HeartbeatInterval(-1) },
		"is nil":            func() { statuswriter.WithCleaner(nil) },
		"without a version": func() { statuswriter.ForKind(schema.GroupKind{Group: "apps/v1", Kind: "Deployment"}) },
		"cannot hold": func() {
			statuswriter.ForKind(schema.GroupKind{Kind: "A"}, statuswriter.ForKind(schema.GroupKind{Kind: "B"}))
		},
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("Got the panic %q, want one with %q", got, want)
				}
			}()
			build()
		}()
	}
}

// sendsOver calls send once a second, and returns the seconds at which it reported a request.
func sendsOver(seconds int, send func(second int) bool) (at []int) {
	for second := range seconds {
		if send(second) {
			at = append(at, second)
		}
		time.Sleep(time.Second)
	}
	return at
}

func TestHeartbeatIntervalBoundsWhatIsDeferred(t *testing.T) {
	all := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}
	for name, tc := range map[string]struct {
		option statuswriter.Option
		want   []int
	}{
		"Default": {want: all},
		"Never":   {statuswriter.HeartbeatInterval(0), all},
		"Longer":  {statuswriter.HeartbeatInterval(3 * time.Second), []int{0, 1, 2, 3, 4, 7}},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := statuswriter.WrapClient(newFake(), tc.option)
			got := sendsOver(len(all), func(int) bool {
				sent, _ := write(t.Context(), t, c, func(s *corev1.NodeStatus) {
					s.Conditions = []corev1.NodeCondition{{Type: "Ready", LastHeartbeatTime: metav1.Now()}}
				})
				return sent
			})
			if !slices.Equal(got, tc.want) {
				t.Errorf("%s: heartbeats went out at %v, want %v", name, got, tc.want)
			}
		})
	}
}

func TestNoValueWaitsLongerThanTheRefresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := statuswriter.WrapClient(newFake(), statuswriter.RefreshAfter(10*time.Second))
		var last string
		got := sendsOver(25, func(second int) bool {
			write(t.Context(), t, c, condition(fmt.Sprintf("bad pointer 0xc0001234%02x", second), 1))
			before := last
			last = stored(t, c).Conditions[0].Message
			return last != before
		})
		if !slices.Equal(got, []int{0, 11, 21}) {
			t.Errorf("A new message was found stored at %v", got)
		}
		time.Sleep(time.Minute)
		if got := stored(t, c).Conditions[0].Message; got != "bad pointer 0xc000123418" {
			t.Errorf("In the end %q is stored, which is not the last message", got)
		}
	})
}

func count(t *testing.T, outcome, reason string) float64 {
	t.Helper()
	var m dto.Metric
	if err := metrics.Writes.WithLabelValues("", "Node", "status", outcome, reason).Write(&m); err != nil {
		t.Fatal(err)
	}
	return m.GetCounter().GetValue()
}

func TestEnvironmentOverridesOptions(t *testing.T) {
	for mode, tc := range map[string]struct{ skipped, wouldSkip float64 }{"": {1, 0}, "on": {1, 0}, " Observe": {0, 1}, "off": {}, "of": {}} {
		t.Setenv("STATUSQUO_MODE", mode)
		c := statuswriter.WrapClient(newFake())
		write(t.Context(), t, c, condition(failure, 1))
		skipped, wouldSkip := count(t, "skipped", "noise"), count(t, "would_skip", "noise")
		sent, _ := write(t.Context(), t, c, condition(sameFailure, 1))
		if sent != (tc.skipped == 0) || count(t, "skipped", "noise")-skipped != tc.skipped || count(t, "would_skip", "noise")-wouldSkip != tc.wouldSkip {
			t.Errorf("Mode %q: sent is %t, or the metric is wrong", mode, sent)
		}
	}
}

func TestDebugLogNamesPathsAndNoValues(t *testing.T) {
	var lines []string
	ctx := log.IntoContext(t.Context(), funcr.New(func(_, line string) { lines = append(lines, line) }, funcr.Options{Verbosity: 1}))
	c, before := statuswriter.WrapClient(newFake()), count(t, "sent", "changed")
	write(t.Context(), t, c, condition("denied", 1))
	write(ctx, t, c, condition("hunter2", 2))
	if len(lines) != 1 || !strings.Contains(lines[0], `"paths"=["status.conditions[Ready].message"]`) || strings.Contains(lines[0], "hunter2") {
		t.Errorf("Logged %q", lines)
	}
	if got := count(t, "sent", "changed") - before; got != 2 {
		t.Errorf("Counted %v changes, want 2", got)
	}
}

func TestFirstStatusOfZeroesIsSent(t *testing.T) {
	c := statuswriter.WrapClient(newFake())
	for _, want := range []bool{true, false} {
		if sent, _ := write(t.Context(), t, c, func(*corev1.NodeStatus) {}); sent != want {
			t.Errorf("Sent is %t, want %t", sent, want)
		}
	}
}

// A bareClient is a mock with only the methods that its test needs. The others panic.
type bareClient struct {
	client.Client
	status *bareWriter
}

func (c bareClient) Status() client.SubResourceWriter { return c.status }
func (bareClient) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return nil
}

type bareWriter struct {
	client.SubResourceWriter
	updates int
}

func (w *bareWriter) Update(context.Context, client.Object, ...client.SubResourceUpdateOption) error {
	w.updates++
	return nil
}

func TestWhatCannotBeUnderstoodPassesThrough(t *testing.T) {
	mock := bareClient{status: &bareWriter{}}
	c := statuswriter.WrapClient(mock)
	write(t.Context(), t, c, bootID("a"))
	for _, obj := range []client.Object{nil, (*corev1.Node)(nil)} {
		if err := c.Status().Update(t.Context(), obj); err != nil {
			t.Error(err)
		}
	}
	if mock.status.updates != 3 {
		t.Errorf("%d of 3 updates arrived", mock.status.updates)
	}
}
