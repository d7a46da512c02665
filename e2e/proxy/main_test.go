// Package proxy_test runs the statusquo-proxy binary: in front of stub servers for
// what HTTP needs, and between real programs and real API servers for the rest.
package proxy_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

var (
	binary string
	server *harness.Server
	// startServer is replaced under the build tag "cluster".
	startServer = func() (*harness.Server, error) { return harness.StartEmbedded() }
)

// TestMain does not use harness.Main, which would exit before the binary is removed.
func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	if upstream := os.Getenv(bareUpstream); upstream != "" {
		return serveBareProxy(upstream)
	}
	dir, err := os.MkdirTemp("", "statusquo-proxy-test-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "statusquo-proxy")
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	build := exec.Command("go", "-C", "../..", "build", fmt.Sprint("-race=", race), "-o", binary, "./cmd/statusquo-proxy")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	if server, err = startServer(); err != nil {
		return err
	}
	m.Run()
	return server.Stop()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantText checks that got holds each text, however it is spaced.
func wantText(t testing.TB, got string, texts ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(got), " ")
	for _, text := range texts {
		if !strings.Contains(flat, text) {
			t.Errorf("want %q in:\n%s", text, got)
		}
	}
}
