package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// A fakeCluster serves discovery and lists, and leaves watches to the test. It
// is for faults that a real server does not make on demand.
type fakeCluster struct {
	*httptest.Server
	kubeconfig string

	mu       sync.Mutex
	requests []string
	// user is the one that the last request impersonated.
	user string
}

// A fakeWatch is one request for a watch.
type fakeWatch struct {
	http.ResponseWriter
	*http.Request
	resource, from string
	metadataOnly   bool
}

var fakeDiscovery = map[string]string{
	"/api":  `{"kind":"APIVersions","versions":["v1"]}`,
	"/apis": `{"kind":"APIGroupList","groups":[{"name":"apps","versions":[{"groupVersion":"apps/v1","version":"v1"}]}]}`,
	"/api/v1": `{"kind":"APIResourceList","groupVersion":"v1","resources":[
		{"name":"bindings","kind":"Binding","namespaced":true,"verbs":["create"]},
		{"name":"events","kind":"Event","namespaced":true,"verbs":["list","watch"]},
		{"name":"nodes","kind":"Node","verbs":["list","watch"]},
		{"name":"secrets","kind":"Secret","namespaced":true,"verbs":["list","watch"]}]}`,
	"/apis/apps/v1": `{"kind":"APIResourceList","groupVersion":"apps/v1","resources":[
		{"name":"deployments","kind":"Deployment","namespaced":true,"shortNames":["deploy"],"categories":["all"],"verbs":["list","watch"]},
		{"name":"deployments/status","kind":"Deployment","namespaced":true,"verbs":["list","watch"]}]}`,
}

// newFakeCluster starts a cluster that forbids Secrets, and whose lists are at version 10.
func newFakeCluster(t *testing.T, watch func(fakeWatch)) *fakeCluster {
	c := &fakeCluster{}
	c.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		c.mu.Lock()
		c.user = r.Header.Get("Impersonate-User")
		c.mu.Unlock()
		if body, ok := fakeDiscovery[r.URL.Path]; ok {
			fmt.Fprint(w, body)
			return
		}
		if r.Method != http.MethodGet {
			t.Errorf("the plugin sent a %s", r.Method)
		}
		c.mu.Lock()
		c.requests = append(c.requests, r.URL.String())
		c.mu.Unlock()
		switch resource := filepath.Base(r.URL.Path); {
		case resource == "secrets":
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprint(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Forbidden","code":403,"message":"not \u001b[2J yours"}`)
		case r.URL.Query().Has("watch"):
			watch(fakeWatch{w, r, resource, r.URL.Query().Get("resourceVersion"), strings.Contains(r.Header.Get("Accept"), "PartialObjectMetadata")})
		default:
			fmt.Fprint(w, `{"apiVersion":"meta.k8s.io/v1","kind":"PartialObjectMetadataList","metadata":{"resourceVersion":"10"},"items":[]}`)
		}
	}))
	t.Cleanup(c.Close)
	c.kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	config := fmt.Sprintf(`{"current-context":"a","clusters":[{"name":"c","cluster":{"server":%q}}],"contexts":[
		{"name":"a","context":{"cluster":"c","namespace":"home"}},{"name":"b","context":{"cluster":"c","namespace":"away"}}]}`, c.URL)
	if err := os.WriteFile(c.kubeconfig, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	return c
}

// count sends versions of a Deployment whose status holds its own version.
func (w fakeWatch) count(first, last int) {
	kind := `"apiVersion":"apps/v1","kind":"Deployment"`
	if w.metadataOnly {
		kind = `"apiVersion":"meta.k8s.io/v1","kind":"PartialObjectMetadata"`
	}
	for n := first; n <= last; n++ {
		fmt.Fprintf(w.ResponseWriter, `{"type":"MODIFIED","object":{%s,"metadata":{"name":"web","resourceVersion":"%d"},"status":{"n":%[2]d}}}`+"\n", kind, n)
	}
	w.ResponseWriter.(http.Flusher).Flush()
}

// idle keeps the watch open until the client goes.
func (w fakeWatch) idle() {
	w.ResponseWriter.(http.Flusher).Flush()
	<-w.Context().Done()
}

type result struct {
	status   int
	out, err string
}

func runWith(ctx context.Context, stdin string, args ...string) result {
	var out, err bytes.Buffer
	status := run(ctx, args, stdio{strings.NewReader(stdin), &out, &err})
	return result{status, out.String(), err.String()}
}

func (c *fakeCluster) run(ctx context.Context, args ...string) result {
	return runWith(ctx, "", append(args, "--kubeconfig", c.kubeconfig)...)
}

// want checks the status, and that the output holds each text, however it is wrapped.
func (r result) want(t *testing.T, status int, texts ...string) {
	t.Helper()
	all := strings.Join(strings.Fields(r.out+r.err), " ")
	for _, text := range texts {
		if !strings.Contains(all, text) {
			t.Errorf("the output lacks %q:\n%s%s", text, r.out, r.err)
		}
	}
	if r.status != status {
		t.Errorf("exit status = %d, want %d:\n%s%s", r.status, status, r.out, r.err)
	}
	if lines := strings.Count(r.err, "\n"); lines != min(status, 1) || strings.Contains(all, "\x1b") {
		t.Errorf("standard error = %q, want %d plain lines", r.err, min(status, 1))
	}
}
