package main

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/statusquo/statusquo/examples/provider/crds"
	"github.com/statusquo/statusquo/internal/testservers/apiserver"
)

// terminal collects the demo's output, and interrupts it at a given text.
type terminal struct {
	strings.Builder
	interruptAt string
	interrupt   context.CancelFunc
}

func (t *terminal) Write(p []byte) (int, error) {
	if strings.Contains(string(p), t.interruptAt) {
		t.interrupt()
	}
	return t.Builder.Write(p)
}

func TestInterruptedDemoLeavesNothingBehind(t *testing.T) {
	log.SetLogger(logr.Discard())
	tmp := t.TempDir()
	t.Setenv("TMPDIR", tmp)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	out := &terminal{interruptAt: "Next come loops", interrupt: cancel}

	err := demo{out: out, failures: timing{warmUp: 3 * time.Second, window: 2 * time.Second}}.play(ctx)

	if !errors.Is(err, context.Canceled) {
		t.Errorf("play() = %v, want it cancelled", err)
	}
	if left, err := os.ReadDir(tmp); err != nil || len(left) > 0 {
		t.Errorf("Left behind: %v (%v)", left, err)
	}
	if !strings.Contains(out.String(), "RequestID:") || !strings.Contains(out.String(), "Ready=True") {
		t.Errorf("The output lacks the stored error, or the recovery:\n%s", out)
	}
	for line := range strings.SplitSeq(out.String(), "\n") {
		if len(line) > width {
			t.Errorf("Line is wider than %d columns: %q", width, line)
		}
	}
}

func startServer(t *testing.T) *apiserver.Server {
	t.Helper()
	log.SetLogger(logr.Discard())
	server, err := apiserver.Start()
	if err == nil {
		t.Cleanup(server.Stop)
		err = server.InstallCRDs(t.Context(), crds.Bucket())
	}
	if err != nil {
		t.Fatal(err)
	}
	return server
}

func TestBusyLoopsEndUnderStatusquo(t *testing.T) {
	server := startServer(t)
	for _, s := range busyLoops {
		t.Run(s.name, func(t *testing.T) {
			s.buckets = min(s.buckets, 3)
			runs, err := startRuns(t.Context(), server, []scenario{s}, asIs, withStatusquo)
			defer stopAll(runs)
			if err != nil {
				t.Fatal(err)
			}
			// Either loop is over, or slowed, within about 40 reconciles.
			const looping, most = 150, 60
			for deadline := time.Now().Add(2 * time.Minute); runs[0].reconciles.Load() < looping; time.Sleep(50 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatal("As is, the controller does not loop")
				}
			}
			got := runs[1].reconciles.Load()
			if t.Logf("%d reconciles under statusquo, to %d as is", got, looping); got > most {
				t.Errorf("Want at most %d", most)
			}
		})
	}
}
