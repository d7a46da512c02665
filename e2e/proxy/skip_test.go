package proxy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// Each case makes ten passes, which read a Widget and update its status. The Widget's
// resourceVersion shows how many of the updates the server got.
func TestFlagsDecideWhatIsSkipped(t *testing.T) {
	type change func(status *harness.WidgetStatus, pass int)
	var (
		noise change = func(s *harness.WidgetStatus, pass int) {
			s.LastError = fmt.Sprintf("hush-hush was denied, request id: 5f0c6d1e-8a4b-4c3d-9e2f-1a2b3c4d5e6%d", pass)
		}
		counter change = func(s *harness.WidgetStatus, pass int) { s.Phase, s.Counter = "Running", int64(pass+1) }
	)
	const row = "widgets.test.statusquo.example/status update "
	for name, tc := range map[string]struct {
		flags   string
		change  change
		stored  int
		outcome string
		report  string
	}{
		"Noise":          {"", noise, 1, "skipped", "SKIPPED " + row + "1 9 statusquo-proxy skipped 9 of 10 writes (90%)."},
		"Observe":        {"--observe", noise, 10, "would_skip", "WOULD SKIP " + row + "10 9 statusquo-proxy would have skipped 9 of 10"},
		"NeverSkip":      {"--never-skip widgets", noise, 10, "", row + "10 0"},
		"NeverSkipTypo":  {"--never-skip widget", noise, 1, "skipped", "--never-skip matched no write"},
		"Verbose":        {"", noise, 1, "skipped", "outcome=skipped reason=noise"},
		"Counter":        {"", counter, 10, "", row + "10 0"},
		"IgnoredCounter": {"--ignore-path status.counter", counter, 1, "skipped", row + "1 9"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := server.New(t)
			p := startProxy(t, env.Kubeconfig(), strings.Fields("--verbose "+tc.flags)...)
			c := newClient(t, env, p.config)
			widget, versions := env.CreateWidget("a"), map[string]bool{}
			for pass := range 10 {
				must(t, c.Get(t.Context(), env.Key("a"), widget))
				tc.change(&widget.Status, pass)
				must(t, c.Status().Update(t.Context(), widget))
				versions[env.GetWidget("a").ResourceVersion] = true
			}
			if len(versions) != tc.stored {
				t.Errorf("the server stored %d updates, want %d", len(versions), tc.stored)
			}
			harness.Eventually(t, "ten writes in the metric", func() bool { return p.writes(`verb="update"`) == 10 })
			if tc.outcome != "" && p.writes(`outcome="`+tc.outcome) != 9 {
				t.Errorf("the metric lacks 9 writes with the outcome %s", tc.outcome)
			}

			p.stop()
			output := p.succeed()
			wantText(t, output, tc.report)
			for _, secret := range []string{"hush-hush", p.config.BearerToken, env.Config.BearerToken} {
				if secret != "" && strings.Contains(output, secret) {
					t.Errorf("the log holds %q", secret)
				}
			}
		})
	}
}
