//go:build cluster

package dependents

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/statusquo/statusquo/dependent"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func TestClusterSaysWhyAWriteWasSent(t *testing.T) {
	t.Parallel()
	r := unstartedRig(t, cacheUnstructured)
	// Metrics are by kind and belong to the process, so no other test uses this one.
	const kind = "Explained"
	r.InstallCRDs(harness.WidgetCRDNamed(kind))
	r.Start(r.mgr)
	var lines []string
	r.ctx = log.IntoContext(r.ctx, funcr.NewJSON(func(line string) { lines = append(lines, line) }, funcr.Options{Verbosity: 1}))

	blue := r.desired("a", customResource(kind))
	red := r.desired("a", strings.Replace(customResource(kind), "blue", "confidential", 1))
	reconciling := func(c client.Client, write way, desired *unstructured.Unstructured) func() {
		return func() { r.reconcile(1, c, write, desired) }
	}
	steps := []struct {
		outcome, reason string
		paths           []string
		do              func()
	}{
		{"sent", "kind_cannot_be_read", nil, func() { r.send(r.wrapped, unstructuredApply, blue) }},
		{"skipped", "remembered", nil, reconciling(r.wrapped, unstructuredApply, blue)},
		{"sent", "unproven", []string{"spec.color"}, reconciling(r.wrapped, unstructuredApply, red)},
		{"sent", "drifted", []string{"spec.settings.dnsName"}, func() {
			r.edit(red, `[{"op":"replace","path":"/spec/settings/dnsName","value":"confidential"}]`)
			r.reconcile(1, r.wrapped, unstructuredApply, red)
		}},
		{"would_skip", "remembered", nil, reconciling(dependent.WrapClient(r.plain, dependent.ObserveOnly()), unstructuredApply, red)},
		{"sent", "refresh", nil, reconciling(dependent.WrapClient(r.plain, dependent.RefreshAfter(time.Nanosecond)), unstructuredApply, red)},
		{"sent", "passed_through", nil, reconciling(r.wrapped, applyWith(us, client.DryRunAll), red)},
		{"sent", "unproven", nil, reconciling(r.wrapped, mergePatch, red)},
		{"sent", "not_found", nil, reconciling(r.wrapped, unstructuredApply, r.desired("b", customResource(kind)))},
	}
	for _, step := range steps {
		lines = nil
		counted, sent := counter(t, kind, step.outcome, step.reason), r.Requests.Count(harness.Write)
		step.do()
		if got := counter(t, kind, step.outcome, step.reason) - counted; got != 1 {
			t.Errorf("The counter for %s, %s rose by %v, want 1", step.outcome, step.reason, got)
		}
		if writes := r.Requests.Count(harness.Write) - sent; (writes == 0) != (step.outcome == "skipped") {
			t.Errorf("%s, %s: %d writes were sent", step.outcome, step.reason, writes)
		}
		lines = slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(line, "statusquo judged") })
		if len(lines) != 1 {
			t.Fatalf("%s, %s: logged %q, want one line", step.outcome, step.reason, lines)
		}
		var logged struct {
			Outcome, Reason string
			Paths           []string
		}
		r.must(json.Unmarshal([]byte(lines[0]), &logged))
		if logged.Outcome != step.outcome || logged.Reason != step.reason || !slices.Equal(logged.Paths, step.paths) || strings.Contains(lines[0], "confidential") {
			t.Errorf("Logged %s, want %s, %s, the paths %v and no value", lines[0], step.outcome, step.reason, step.paths)
		}
	}
}

// counter returns one series of statusquo_writes_total from the registry that a manager serves.
func counter(t *testing.T, kind, outcome, reason string) float64 {
	t.Helper()
	want := map[string]string{"group": harness.WidgetGVK.Group, "kind": kind, "target": "object", "outcome": outcome, "reason": reason}
	return harness.Metric(t, "statusquo_writes_total", want)
}
