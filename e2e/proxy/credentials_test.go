package proxy_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
)

// A sidecar is a proxy that gives the controller only a service account's files.
type sidecar struct {
	*proxy
	dir  string
	port string
}

func startSidecar(t *testing.T, upstream, dir string, args ...string) *sidecar {
	t.Helper()
	s := &sidecar{proxy: &proxy{}, dir: dir}
	s.process = start(t, command(t, nil, append([]string{
		binary, "--kubeconfig", upstream, "--credentials-dir", dir, "--metrics-address", "127.0.0.1:0",
	}, args...)...))
	s.metricsURL = "http://" + s.await(`metrics=(\S+)\n`)
	s.port = s.await(`address=127.0.0.1:(\d+)`)
	s.config = &rest.Config{
		Host:            "https://127.0.0.1:" + s.port,
		BearerToken:     readFile(t, dir, "token"),
		TLSClientConfig: rest.TLSClientConfig{CAData: []byte(readFile(t, dir, "ca.crt"))},
	}
	return s
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

func wantMode(t *testing.T, want fs.FileMode, path ...string) {
	t.Helper()
	info, err := os.Stat(filepath.Join(path...))
	must(t, err)
	if info.Mode() != want {
		t.Errorf("%s has mode %v, want %v", info.Name(), info.Mode(), want)
	}
}

func TestCredentialsOutlastARestart(t *testing.T) {
	upstream, _ := startStub(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "served") })
	dir := filepath.Join(t.TempDir(), "serviceaccount")
	first := startSidecar(t, upstream, dir, "-n", "shop")
	wantText(t, first.send(first.request(http.MethodGet, configMaps, nil)).text(t), "served")

	entries, err := os.ReadDir(dir)
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
		wantMode(t, 0o600, dir, entry.Name())
		if text := readFile(t, dir, entry.Name()); strings.Contains(text, "PRIVATE KEY") || strings.Contains(text, upstreamToken) {
			t.Errorf("%s holds a secret of the proxy's own", entry.Name())
		}
	}
	if got := fmt.Sprintf("%v %s", names, readFile(t, dir, "namespace")); got != "[ca.crt namespace token] shop" {
		t.Errorf("the files and the namespace are %s", got)
	}

	must(t, first.cmd.Process.Kill())
	first.wait()
	startSidecar(t, upstream, dir+"/", "--share-credentials")
	wantText(t, first.send(first.request(http.MethodGet, configMaps, nil)).text(t), "served")
	wantMode(t, 0o644, dir, "token")
	wantMode(t, 0o600, dir+".key")

	// The connection goes to loopback. Only the certificate is checked against this name.
	first.config.ServerName = "kubernetes.default.svc"
	wantText(t, first.send(first.request(http.MethodGet, configMaps, nil)).text(t), "served")
}

func TestCredentialsThatAreNotTheProxysAreLeftAlone(t *testing.T) {
	upstream, _ := startStub(t, http.NotFound)
	for file, want := range map[string]string{
		"account/token": "holds a token that is not from",
		"account.key":   "is damaged, or is not the proxy's",
	} {
		parent := t.TempDir()
		must(t, os.Mkdir(filepath.Join(parent, "account"), 0o700))
		must(t, os.WriteFile(filepath.Join(parent, file), []byte("hush-hush"), 0o600))
		p := start(t, command(t, nil, binary, "--kubeconfig", upstream, "--credentials-dir", filepath.Join(parent, "account")))
		if status := p.wait(); status != 2 || readFile(t, parent, file) != "hush-hush" || strings.Contains(p.output.String(), "hush") {
			t.Errorf("with a foreign %s, the exit status is %d and the file holds %q", file, status, readFile(t, parent, file))
		}
		wantText(t, p.output.String(), want)
	}
}
