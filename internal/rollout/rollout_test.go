package rollout

import (
	"os"
	"path/filepath"
	"testing"

	dto "github.com/prometheus/client_model/go"

	"github.com/statusquo/statusquo/internal/metrics"
)

func TestMistypedModeIsHeard(t *testing.T) {
	stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer func(original *os.File) { os.Stderr = original }(os.Stderr)
	os.Stderr = stderr
	reported.Clear()
	Export(On)

	t.Setenv(variable, "obsreve\x1b[2J")
	if first, second := FromEnvironment(), FromEnvironment(); first != Off || second != Off {
		t.Errorf("Got the modes %v and %v, want Off", first, second)
	}
	const want = `statusquo is switched off: STATUSQUO_MODE is "obsreve\x1b[2J"; want on, observe or off` + "\n"
	if got, err := os.ReadFile(stderr.Name()); err != nil || string(got) != want {
		t.Errorf("Standard error has %q (%v), want %q", got, err, want)
	}
	wantExported(t, "off")
}

func TestModeIsExported(t *testing.T) {
	for value, want := range map[string]string{"": "on", "on": "on", "observe": "observe", "off": "off"} {
		exported.Store(false)
		t.Setenv(variable, value)
		FromEnvironment()
		wantExported(t, want)
	}
}

func TestWriterDoesNotUndoTheModeOfAnOption(t *testing.T) {
	t.Setenv(variable, "")
	Export(Observe)
	FromEnvironment()
	wantExported(t, "observe")
}

// wantExported checks that the metric shows this mode, and no other.
func wantExported(t *testing.T, current string) {
	t.Helper()
	for _, mode := range names {
		want := 0.0
		if mode == current {
			want = 1
		}
		var m dto.Metric
		if err := metrics.Mode.WithLabelValues(mode).Write(&m); err != nil || m.GetGauge().GetValue() != want {
			t.Errorf("statusquo_mode{mode=%q} is %v (%v), want %v", mode, m.GetGauge().GetValue(), err, want)
		}
	}
}
