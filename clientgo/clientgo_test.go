package clientgo_test

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"k8s.io/klog/v2"

	"github.com/statusquo/statusquo/clientgo"
)

func logToKlog(t *testing.T, logger logr.Logger) {
	t.Cleanup(klog.CaptureState().Restore)
	klog.SetLoggerWithOptions(logger, klog.ContextualLogger(true))
}

// depguard sees only direct imports.
func TestNothingThatIsLinkedTakesGlobalHooks(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	harmless := []string{"client", "client/apiutil", "event", "internal/log", "log", "predicate"}
	for path := range strings.FieldsSeq(string(output)) {
		name, found := strings.CutPrefix(path, "sigs.k8s.io/controller-runtime/pkg/")
		if found && !slices.Contains(harmless, name) {
			t.Errorf("%s is linked", path)
		}
	}
}

func TestWhichLoggerGetsAWrite(t *testing.T) {
	var got []string
	named := func(name string) logr.Logger {
		return funcr.New(func(_, line string) {
			// client-go has lines of its own at this level.
			if strings.Contains(line, "statusquo") {
				got = append(got, name)
			}
		}, funcr.Options{Verbosity: 1})
	}
	logToKlog(t, named("klog"))
	withLogger := klog.NewContext(t.Context(), named("context"))
	cases := []struct {
		want string
		ctx  context.Context
		opts []clientgo.Option
	}{
		{"klog", t.Context(), nil},
		{"context", withLogger, nil},
		{"option", withLogger, []clientgo.Option{clientgo.WithLogger(named("option"))}},
	}
	for _, tc := range cases {
		got = nil
		server := newServer()
		err := setPhase(tc.ctx, clientgo.WrapConfig(server.config(), tc.opts...), "Running")
		server.Close()
		if err != nil || !slices.Equal(got, []string{tc.want}) {
			t.Errorf("The lines went to %v, want %s: %v", got, tc.want, err)
		}
	}
}
