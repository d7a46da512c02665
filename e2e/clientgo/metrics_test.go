package clientgo_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/clientgo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/statuswriter"
)

// counts returns a counter's values by the given labels, joined with spaces.
func counts(t *testing.T, metric string, labels ...string) map[string]int {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(clientgo.Collector())
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	result := map[string]int{}
	for _, family := range families {
		if family.GetName() != metric {
			continue
		}
		for _, series := range family.Metric {
			values := map[string]string{}
			for _, label := range series.Label {
				values[label.GetName()] = label.GetValue()
			}
			var key string
			for _, label := range labels {
				key = strings.TrimSpace(key + " " + values[label])
			}
			result[key] += int(series.GetCounter().GetValue())
		}
	}
	return result
}

// growth returns a function that tells how a counter has grown from now on.
func growth(t *testing.T, metric string, labels ...string) func() map[string]int {
	before := counts(t, metric, labels...)
	return func() map[string]int {
		after := counts(t, metric, labels...)
		for key := range after {
			after[key] -= before[key]
		}
		maps.DeleteFunc(after, func(_ string, count int) bool { return count == 0 })
		return after
	}
}

// The counters are the process's, so this test does not run in parallel.
func TestEveryWriteThatIsSentIsCountedOnce(t *testing.T) {
	r := newRig(t, wrapped)
	ctx := t.Context()
	informer := r.inform("")
	layered := statuswriter.WrapClient(func() client.Client {
		c, err := client.New(wrapped(r.Env), client.Options{Scheme: r.Scheme, Mapper: r.Mapper})
		r.must(c, err)
		return c
	}())
	sent := growth(t, "statusquo_sent_writes_total", "verb", "resource", "subresource", "effect")
	judged := growth(t, "statusquo_writes_total", "target", "outcome")
	r.Requests.Reset()

	r.must(r.setPhase(ctx, "Running"))
	r.catchUp(informer)
	r.must(r.setPhase(ctx, "Running"))
	r.must(r.setPhase(statuswriter.Force(ctx), "Running"))

	other := &unstructured.Unstructured{}
	other.SetGroupVersionKind(harness.WidgetGVK)
	other.SetGenerateName("other-")
	created, err := r.widgets.Create(ctx, other, metav1.CreateOptions{})
	r.must(created, err)
	r.must(nil, r.widgets.Delete(ctx, created.GetName(), metav1.DeleteOptions{}))
	for _, meta := range []metav1.ObjectMeta{{Name: "named"}, {GenerateName: "unnamed-"}} {
		meta.Namespace = r.Namespace
		widget := &harness.Widget{ObjectMeta: meta}
		r.must(nil, layered.Create(ctx, widget))
		// The server refuses a create with a resourceVersion.
		meta.ResourceVersion = widget.ResourceVersion
		_ = layered.Create(ctx, &harness.Widget{ObjectMeta: meta})
	}

	// The server refuses each of these.
	_, _ = r.widgets.Create(ctx, created, metav1.CreateOptions{})
	_ = r.widgets.Delete(ctx, "absent", metav1.DeleteOptions{})
	_ = layered.Delete(ctx, &harness.Widget{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: "absent"}})
	_, _ = r.widgets.Patch(ctx, "absent", types.MergePatchType, []byte(`{}`), metav1.PatchOptions{}, "scale")
	events := r.client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "events"}).Namespace(r.Namespace)
	_, _ = events.Patch(ctx, "absent", types.MergePatchType, []byte(`{}`), metav1.PatchOptions{})

	want := map[string]int{
		"patch widgets status changed":   1,
		"patch widgets status unchanged": 1,
		"create widgets changed":         3,
		"create widgets failed":          3,
		"delete widgets changed":         1,
		"delete widgets failed":          2,
		"patch widgets scale failed":     1,
		"patch events failed":            1,
	}
	if diff := cmp.Diff(want, sent()); diff != "" {
		t.Errorf("Sent writes (-want +got):\n%s", diff)
	}
	total := 0
	for _, count := range sent() {
		total += count
	}
	if got := r.Requests.Count(harness.Write); got != total {
		t.Errorf("The server got %d writes, and %d were counted", got, total)
	}
	if diff := cmp.Diff(map[string]int{"status sent": 2, "status skipped": 1}, judged()); diff != "" {
		t.Errorf("Judged writes (-want +got):\n%s", diff)
	}
}
