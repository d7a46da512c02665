package proxy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// watchOverWebSocket sends the request that fabric8 does, and has no fallback.
func watchOverWebSocket(t *testing.T, config *rest.Config, namespace, from string) *websocket.Conn {
	t.Helper()
	tlsConfig, err := rest.TLSConfigFor(speaking("http/1.1", config))
	must(t, err)
	url := fmt.Sprintf("%s/apis/%s/namespaces/%s/widgets?allowWatchBookmarks=true&resourceVersion=%s&timeoutSeconds=600&watch=true",
		"wss"+strings.TrimPrefix(strings.TrimSuffix(config.Host, "/"), "https"), harness.WidgetGVK.GroupVersion(), namespace, from)
	header := http.Header{"Origin": {config.Host}, "User-Agent": {"fabric8-kubernetes-client/7.4.1"}}
	if config.BearerToken != "" {
		header.Set("Authorization", "Bearer "+config.BearerToken)
	}
	conn, resp, err := (&websocket.Dialer{TLSClientConfig: tlsConfig}).DialContext(t.Context(), url, header)
	must(t, err)
	must(t, resp.Body.Close())
	t.Cleanup(func() { _ = conn.Close() })
	must(t, conn.SetReadDeadline(time.Now().Add(harness.Timeout)))
	return conn
}

func TestAWebSocketWatchCounts(t *testing.T) {
	const writes = 20
	for name, tc := range map[string]struct {
		flags, outcome string
	}{
		"Skipping":  {"", "skipped"},
		"Observing": {"--observe", "would_skip"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := server.New(t)
			p := startProxy(t, env.Kubeconfig(), strings.Fields(tc.flags)...)
			config := speaking("http/1.1", p.config)
			config.UserAgent = "fabric8-kubernetes-client/7.4.1"
			c := newClient(t, env, config)
			widget := env.CreateWidget("a")
			list := &harness.WidgetList{}
			must(t, c.List(t.Context(), list, client.InNamespace(env.Namespace)))
			direct := watchOverWebSocket(t, env.UnrecordedConfig(), env.Namespace, list.ResourceVersion)
			proxied := watchOverWebSocket(t, p.config, env.Namespace, list.ResourceVersion)

			setPhase := func(c client.Client, phase string) {
				must(t, c.Status().Patch(t.Context(), widget, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"phase":%q}}`, phase))))
			}
			wantEvent := func(phase string) {
				t.Helper()
				_, want, err := direct.ReadMessage()
				must(t, err)
				_, got, err := proxied.ReadMessage()
				if string(got) != string(want) || !strings.Contains(string(got), phase) {
					t.Fatalf("read %.300q, %v; directly %.300q", got, err, want)
				}
			}
			needless := func() int { return p.writes(`outcome="` + tc.outcome) }

			setPhase(c, "Running")
			wantEvent("Running")
			for range writes {
				setPhase(c, "Running")
			}
			harness.Eventually(t, "the writes in the metric", func() bool { return p.writes() == writes+1 })
			// The first needless write may be needed to prove that.
			if got := needless(); got < writes-1 {
				t.Errorf("%d of %d needless writes are %s", got, writes, tc.outcome)
			}

			// This event takes many reads, and a length of 64 bits.
			drifted := strings.Repeat("Drifted", 20_000)
			setPhase(env.Client, drifted)
			wantEvent(drifted)
			setPhase(c, "Running")
			wantEvent("Running")

			// A client that pings gives up on a watch that does not answer.
			proxied.SetPongHandler(func(text string) error { return fmt.Errorf("pong %s", text) })
			must(t, proxied.WriteMessage(websocket.PingMessage, []byte("hello")))
			if _, _, err := proxied.ReadMessage(); fmt.Sprint(err) != "pong hello" {
				t.Errorf("after a ping, read %v", err)
			}

			must(t, proxied.Close())
			harness.Eventually(t, "the end of the watch", func() bool { return p.metric("statusquo_proxy_requests_in_flight") == "0" })
			setPhase(env.Client, "Unseen")
			setPhase(c, "Running")
			if got := env.GetWidget("a").Status.Phase; got != "Running" {
				t.Errorf("after the watch has closed, the phase stays %s", got)
			}
		})
	}
}
