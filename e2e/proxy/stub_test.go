package proxy_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/statusquo/statusquo/internal/testservers/apiserver"
)

const (
	upstreamToken = "the-proxys-own-token"
	configMaps    = "/api/v1/namespaces/shop/configmaps"
)

// connKey finds the connection in the context of a request to a stub.
type connKey struct{}

// startStub returns a kubeconfig for a server that handler plays. Like some
// gateways, it serves the API under a path.
func startStub(t testing.TB, handler http.HandlerFunc) (kubeconfig string, stub *httptest.Server) {
	t.Helper()
	stub = httptest.NewUnstartedServer(http.StripPrefix("/clusters/one", handler))
	stub.EnableHTTP2 = true
	stub.Config.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, conn)
	}
	stub.StartTLS()
	t.Cleanup(stub.Close)
	kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	must(t, apiserver.WriteKubeconfig(kubeconfig, &rest.Config{
		Host: stub.URL + "/clusters/one", BearerToken: upstreamToken,
		TLSClientConfig: rest.TLSClientConfig{CAData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: stub.Certificate().Raw})},
	}))
	return kubeconfig, stub
}

// request returns a request with the proxy's token.
func (p *proxy) request(method, path string, body io.Reader) *http.Request {
	p.t.Helper()
	req, err := http.NewRequestWithContext(p.t.Context(), method, p.config.Host+path, body)
	must(p.t, err)
	req.Header.Set("Authorization", "Bearer "+p.config.BearerToken)
	req.Header.Set("Content-Type", "application/json")
	return req
}

// A response has a body that is closed when the test ends.
type response struct {
	code   int
	header http.Header
	body   io.Reader
}

// send adds no credentials.
func (p *proxy) send(req *http.Request) response {
	p.t.Helper()
	resp, err := p.trySend(req)
	must(p.t, err)
	return resp
}

func (p *proxy) trySend(req *http.Request) (response, error) {
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(p.config))
	if err != nil {
		return response{}, err
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return response{}, err
	}
	p.t.Cleanup(func() { _ = resp.Body.Close() })
	return response{resp.StatusCode, resp.Header, resp.Body}, nil
}

// textOf may be called from any goroutine.
func (p *proxy) textOf(req *http.Request) (string, error) {
	resp, err := p.trySend(req)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(resp.body)
	return string(text), err
}

func (r response) text(t *testing.T) string {
	t.Helper()
	var text strings.Builder
	_, err := io.Copy(&text, r.body)
	must(t, err)
	return text.String()
}

// wantStatus checks for an error in the form that Kubernetes clients read.
func (r response) wantStatus(t *testing.T, code int, reason metav1.StatusReason) {
	t.Helper()
	var status metav1.Status
	must(t, json.NewDecoder(r.body).Decode(&status))
	if r.code != code || int(status.Code) != code || status.Reason != reason || status.Kind != "Status" ||
		status.APIVersion != "v1" || status.Status != metav1.StatusFailure || r.header.Get("Content-Type") != "application/json" {
		t.Errorf("got %d %+v, want a Status with %d and %s", r.code, status, code, reason)
	}
}
