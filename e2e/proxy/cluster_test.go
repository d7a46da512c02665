//go:build cluster

package proxy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func init() {
	startServer = func() (*harness.Server, error) { return harness.StartCluster(os.Getenv("KUBEBUILDER_ASSETS")) }
}

// program returns the path of a program in the directory that an environment variable names.
func program(t *testing.T, variable, name string) string {
	t.Helper()
	path := filepath.Join(os.Getenv(variable), name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%s must name a directory with %s; `make test-cluster` installs one with micromamba", variable, name)
	}
	return path
}

// served returns the API server's own count of the requests with these labels.
func served(t *testing.T, env *harness.Env, labels ...string) int {
	t.Helper()
	c, err := rest.HTTPClientFor(env.Config)
	must(t, err)
	return sumOf(t, c, strings.TrimSuffix(env.Config.Host, "/"), "apiserver_request_total", labels...)
}
