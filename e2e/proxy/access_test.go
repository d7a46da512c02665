package proxy_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
)

func TestOnlyTheTokenGetsIn(t *testing.T) {
	var arrived atomic.Int32
	upstream, _ := startStub(t, func(w http.ResponseWriter, req *http.Request) {
		arrived.Add(1)
		fmt.Fprint(w, req.Header.Values("Authorization"), req.UserAgent())
	})
	p, other := startProxy(t, upstream), startProxy(t, upstream)

	for _, header := range []string{"", "Bearer", "Bearer " + upstreamToken, "Bearer " + other.config.BearerToken, "Basic " + p.config.BearerToken} {
		for _, path := range []string{configMaps, configMaps + "?watch=1", "/healthz"} {
			req := p.request(http.MethodGet, path, nil)
			req.Header.Set("Authorization", header)
			p.send(req).wantStatus(t, http.StatusUnauthorized, metav1.StatusReasonUnauthorized)
		}
	}
	for _, host := range []string{strings.Replace(p.config.Host, "https:", "http:", 1), p.metricsURL} {
		req, err := http.NewRequest(http.MethodGet, host+configMaps, nil)
		must(t, err)
		req.Header.Set("Authorization", "Bearer "+p.config.BearerToken)
		if resp, err := p.trySend(req); err == nil && resp.code == http.StatusOK {
			t.Errorf("%s serves the API without TLS", host)
		}
	}
	if n := arrived.Load(); n > 0 {
		t.Errorf("%d refused requests reached the server", n)
	}

	// The server takes the field manager from the user agent.
	req := p.request(http.MethodGet, configMaps, nil)
	req.Header.Set("User-Agent", "my-operator")
	if got, want := p.send(req).text(t), "[Bearer "+upstreamToken+"]my-operator"; got != want {
		t.Errorf("the server saw %q, want %q", got, want)
	}
}

func TestImpersonation(t *testing.T) {
	upstream, _ := startStub(t, func(w http.ResponseWriter, req *http.Request) {
		fmt.Fprint(w, req.Header.Values("Impersonate-User"), req.Header.Values("Impersonate-Group"))
	})
	plain, limited := startProxy(t, upstream), startProxy(t, upstream, "--as", "limited", "--as-group", "readers")

	req := plain.request(http.MethodGet, configMaps, nil)
	req.Header.Set("Impersonate-User", "tenant")
	wantText(t, plain.send(req).text(t), "[tenant] []")

	wantText(t, limited.send(limited.request(http.MethodGet, configMaps, nil)).text(t), "[limited] [readers]")
	for _, name := range []string{"Impersonate-User", "impersonate-group", "Impersonate-Uid", "Impersonate-Extra-Scopes"} {
		req := limited.request(http.MethodGet, configMaps, nil)
		req.Header[name] = []string{"tenant"}
		limited.send(req).wantStatus(t, http.StatusForbidden, metav1.StatusReasonForbidden)
	}
}

func TestKubeconfig(t *testing.T) {
	upstream, _ := startStub(t, http.NotFound)
	p := startProxy(t, upstream, "-n", "shop")

	info, err := os.Stat(p.kubeconfig)
	must(t, err)
	text, err := os.ReadFile(p.kubeconfig)
	must(t, err)
	config, err := clientcmd.Load(text)
	must(t, err)
	if info.Mode() != 0o600 || strings.Contains(string(text), upstreamToken) || p.config.Insecure ||
		!strings.HasPrefix(p.config.Host, "https://127.0.0.1:") || config.Contexts[config.CurrentContext].Namespace != "shop" {
		t.Errorf("the kubeconfig has mode %v, and holds:\n%s", info.Mode(), text)
	}

	// A restart may overlap with the run that it replaces.
	next := start(t, command(t, nil, binary, "--kubeconfig", upstream, "--write-kubeconfig", p.kubeconfig))
	next.await("Ready")
	p.stop()
	if loadConfig(t, p.kubeconfig).BearerToken == p.config.BearerToken {
		t.Error("two runs have the same token")
	}
	next.stop()
	if _, err := os.Stat(p.kubeconfig); !os.IsNotExist(err) {
		t.Errorf("the kubeconfig outlives the proxy: %v", err)
	}
}
