// Package churn_test runs kubectl churn and statusquotest.AssertSettles against real API servers.
package churn_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/examples/provider/crds"
	"github.com/statusquo/statusquo/internal/diagnose"
)

func TestMain(m *testing.M) { harness.Main(m, crds.Bucket()) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// repeat calls write with 1, 2, 3 and so on, a pause apart, until the test ends.
func repeat(t testing.TB, pause time.Duration, write func(ctx context.Context, n int) error) {
	ctx := t.Context()
	var running sync.WaitGroup
	running.Go(func() {
		for n := 1; ctx.Err() == nil; n++ {
			if err := write(ctx, n); err != nil && ctx.Err() == nil {
				t.Errorf("write %d: %v", n, err)
				return
			}
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
		}
	})
	t.Cleanup(running.Wait)
}

// wantText checks that got holds each text, however it is wrapped.
func wantText(t *testing.T, got string, texts ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(got), " ")
	for _, text := range texts {
		if !strings.Contains(flat, text) {
			t.Errorf("want %q in:\n%s", text, got)
		}
	}
}

// together runs subtests that mostly wait at the same time, however few cores there are.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

// createWidget gives a Widget a spec: the server keeps no managedFields for an
// object that was created without any field.
func createWidget(t testing.TB, env *harness.Env, name string) *harness.Widget {
	t.Helper()
	w := &harness.Widget{Spec: harness.WidgetSpec{Size: 1}}
	w.Namespace, w.Name = env.Namespace, name
	must(t, env.Client.Create(t.Context(), w))
	return w
}

// top returns the first finding of a report.
func top(t testing.TB, report diagnose.Report) diagnose.Finding {
	t.Helper()
	if len(report.Loops) == 0 || len(report.Loops[0].Findings) == 0 {
		t.Fatalf("no finding in %+v", report)
	}
	return report.Loops[0].Findings[0]
}
