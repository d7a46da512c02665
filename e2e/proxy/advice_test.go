package proxy_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// A workload makes the writes of one pass.
type workload func(t *testing.T, c client.Client, env *harness.Env, pass int)

// changingStatus reads the Widget, and updates its status.
func changingStatus(change func(status *harness.WidgetStatus, pass int)) workload {
	return func(t *testing.T, c client.Client, env *harness.Env, pass int) {
		widget := &harness.Widget{}
		must(t, c.Get(t.Context(), env.Key("a"), widget))
		change(&widget.Status, pass)
		must(t, c.Status().Update(t.Context(), widget))
	}
}

// patchingAChild creates an object, and patches it without watching or reading it.
func patchingAChild(t *testing.T, c client.Client, env *harness.Env, pass int) {
	patchChild(t, c, env, pass, "child", "")
}

func patchChild(t *testing.T, c client.Client, env *harness.Env, pass int, name, color string) {
	widget := &harness.Widget{Spec: harness.WidgetSpec{Color: color}}
	widget.Namespace = env.Namespace
	widget.Name = name
	if pass == 0 {
		must(t, c.Create(t.Context(), widget))
	}
	must(t, c.Patch(t.Context(), widget, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"size":3}}`))))
}

// passes are too few for the library to take a time or an order for noise by itself.
const passes = 4

// reportOf runs a workload through a proxy. The flags pass through a shell, as when a user pastes them.
func reportOf(t *testing.T, work workload, flags string) (report string, skipped int) {
	env := server.New(t)
	env.CreateWidget("a")
	words := start(t, command(t, nil, "sh", "-c", `for word in `+flags+`; do printf '%s\n' "$word"; done`)).succeed()
	p := startProxy(t, env.Kubeconfig(), strings.FieldsFunc(words, func(r rune) bool { return r == '\n' })...)
	c := newClient(t, env, p.config)
	for pass := range passes {
		work(t, c, env, pass)
	}
	harness.Eventually(t, "the end of all requests", func() bool { return p.metric("statusquo_proxy_requests_in_flight") == "0" })
	skipped = p.writes(`outcome="skipped"`)
	p.stop()
	return p.succeed(), skipped
}

var advisedFlags = regexp.MustCompile(`To skip them, add: (.*)`)

func TestFollowingTheAdviceSkipsTheWrites(t *testing.T) {
	stamp := func(key string) func(*harness.WidgetStatus, int) {
		return func(s *harness.WidgetStatus, _ int) {
			s.Details = map[string]string{key: time.Now().UTC().Format(time.RFC3339Nano)}
		}
	}
	rotate := func(s *harness.WidgetStatus, pass int) {
		items := strings.Fields("a b c d a b c d")
		s.Items = items[pass : pass+4]
	}
	for name, tc := range map[string]struct {
		work        workload
		before      string
		reason, add string
	}{
		"Time":     {changingStatus(stamp("lastSync")), "", "status.details.lastSync (present time)", "--ignore-path=status.details.lastSync"},
		"Observed": {changingStatus(stamp("lastSync")), "--observe", "3 writes changed only", "--ignore-path=status.details.lastSync"},
		"OddKey":   {changingStatus(stamp(`it's, "odd"`)), "", "present time", `--ignore-path='status.details["it'\''s, \"odd\""]'`},
		"Order":    {changingStatus(rotate), "", "status.items (order)", "--unordered-path=status.items"},
		"Both": {changingStatus(func(s *harness.WidgetStatus, pass int) {
			rotate(s, pass)
			stamp("at")(s, pass)
		}), "", "(order)", "--ignore-path=status.details.at --unordered-path=status.items"},
		"Message": {changingStatus(func(s *harness.WidgetStatus, pass int) {
			s.Phase = fmt.Sprintf("hush-hush was denied, request id: 5f0c6d1e-8a4b-4c3d-9e2f-1a2b3c4d5e6%d", pass)
		}), "", "status.phase (masked text)", "--message-path=status.phase"},
		"NotWatched": {patchingAChild, "", "does not watch these objects", "--trust-for=5m"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report, skipped := reportOf(t, tc.work, tc.before)
			wantText(t, report, tc.reason)
			advised := advisedFlags.FindStringSubmatch(report)
			if skipped > 0 || advised == nil || advised[1] != tc.add || strings.Contains(report, "hush-hush") {
				t.Fatalf("want no skip, no value, and the flags %s in:\n%s", tc.add, report)
			}
			report, skipped = reportOf(t, tc.work, advised[1])
			if skipped != passes-1 || advisedFlags.MatchString(report) {
				t.Errorf("with %s, want %d skips and no more advice in:\n%s", advised[1], passes-1, report)
			}
		})
	}
}

func TestAdviceWithoutAFlagToAdd(t *testing.T) {
	t.Run("News", func(t *testing.T) {
		t.Parallel()
		report, _ := reportOf(t, changingStatus(func(s *harness.WidgetStatus, pass int) {
			s.Phase = fmt.Sprint("step ", pass)
			s.Details = map[string]string{"at": time.Now().UTC().Format(time.RFC3339Nano)}
		}), "")
		if !strings.HasSuffix(report, "(0%).\n") {
			t.Errorf("want no advice about real changes in:\n%s", report)
		}
	})
	t.Run("NeverSkip", func(t *testing.T) {
		t.Parallel()
		work := changingStatus(func(s *harness.WidgetStatus, _ int) { s.Phase = "Running" })
		report, _ := reportOf(t, work, "--never-skip widgets")
		wantText(t, report, "changed nothing. --never-skip names their resource")
		if report, skipped := reportOf(t, work, ""); skipped != passes-1 {
			t.Errorf("without the flag, want %d skips in:\n%s", passes-1, report)
		}
	})
}

func TestFollowingTheAdviceOnMemory(t *testing.T) {
	// Four objects of 300 KB do not fit in 1 MB.
	work := func(t *testing.T, c client.Client, env *harness.Env, pass int) {
		for i := range 4 {
			patchChild(t, c, env, pass, fmt.Sprint("large-", i), strings.Repeat("x", 300_000))
		}
	}
	report, before := reportOf(t, work, "--trust-for=5m --max-stored-mb=1")
	wantText(t, report, "To skip them, add: --max-stored-mb=2")
	if report, after := reportOf(t, work, "--trust-for=5m --max-stored-mb=2"); after != 4*(passes-1) || after <= before {
		t.Errorf("want %d skips, up from %d, in:\n%s", 4*(passes-1), before, report)
	}
}
