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
	out := &terminal{interruptAt: "S3 now allows access", interrupt: cancel}

	err := demo{out: out, warmUp: 3 * time.Second, window: 2 * time.Second}.play(ctx)

	if !errors.Is(err, context.Canceled) {
		t.Errorf("play() = %v, want it cancelled", err)
	}
	if left, err := os.ReadDir(tmp); err != nil || len(left) > 0 {
		t.Errorf("Left behind: %v (%v)", left, err)
	}
	if !strings.Contains(out.String(), "RequestID:") {
		t.Errorf("The output lacks the stored error:\n%s", out)
	}
	for line := range strings.SplitSeq(out.String(), "\n") {
		if len(line) > width {
			t.Errorf("Line is wider than %d columns: %q", width, line)
		}
	}
}
