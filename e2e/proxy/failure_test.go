package proxy_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"

	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/internal/testservers/apiserver"
)

func TestUpstreamFailures(t *testing.T) {
	upstream, stub := startStub(t, func(w http.ResponseWriter, req *http.Request) {
		switch req.URL.Query().Get("then") {
		case "hang":
			<-req.Context().Done()
		case "hang-up":
			_ = req.Context().Value(connKey{}).(io.Closer).Close()
		default:
			w.Header().Set("Retry-After", "7")
			http.Error(w, "slow down", http.StatusTooManyRequests)
		}
	})
	p := startProxy(t, upstream)
	if resp := p.send(p.request(http.MethodGet, configMaps, nil)); resp.code != http.StatusTooManyRequests || resp.header.Get("Retry-After") != "7" {
		t.Errorf("the server's own error became %d %v", resp.code, resp.header)
	}

	impatient := startProxy(t, upstream, "--request-timeout", "50ms")
	impatient.send(impatient.request(http.MethodGet, configMaps+"?then=hang", nil)).wantStatus(t, http.StatusGatewayTimeout, metav1.StatusReasonTimeout)

	// A write may have landed, so only a read may be repeated blindly.
	for method, want := range map[string]string{http.MethodGet: "1", http.MethodPost: ""} {
		resp := p.send(p.request(method, configMaps+"?then=hang-up", nil))
		resp.wantStatus(t, http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable)
		if got := resp.header.Get("Retry-After"); got != want {
			t.Errorf("a broken %s has Retry-After %q, want %q", method, got, want)
		}
	}

	stub.Close()
	p.send(p.request(http.MethodGet, configMaps, nil)).wantStatus(t, http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable)
	p.send(p.request(http.MethodGet, configMaps+"?watch=1", nil)).wantStatus(t, http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests)

	p.config = speaking("http/1.1", p.config)
	for _, req := range []*http.Request{
		p.request(http.MethodGet, configMaps+"?watch=1", nil),
		p.request(http.MethodPost, configMaps, strings.NewReader("{}")),
	} {
		if resp, err := p.trySend(req); err == nil {
			t.Errorf("over HTTP/1.1, %s got status %d, want a failure of the network as directly", req.Method, resp.code)
		}
	}
}

func TestAServerThatIsNotTrustedIsNamed(t *testing.T) {
	_, stub := startStub(t, http.NotFound)
	upstream := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, apiserver.WriteKubeconfig(upstream, &rest.Config{Host: stub.URL, BearerToken: upstreamToken}))
	p := startProxy(t, upstream)
	p.config = speaking("http/1.1", p.config)
	wantText(t, p.send(p.request(http.MethodGet, configMaps, nil)).text(t), "certificate signed by unknown authority")
}

// The stub sends a GOAWAY as kube-apiserver does under --goaway-chance.
func TestWritesAreReplayedAfterAGoAway(t *testing.T) {
	const writers, writesEach = 12, 40
	for name, tc := range map[string]struct {
		flags, method, path string
		isChunked           bool
	}{
		"Patch":        {"", http.MethodPatch, configMaps + "/a", false},
		"Observed":     {"--observe", http.MethodPatch, configMaps + "/a", false},
		"Chunked":      {"", http.MethodPut, configMaps + "/a", true},
		"Event":        {"", http.MethodPost, "/api/v1/namespaces/shop/events", false},
		"ServiceProxy": {"", http.MethodPost, "/api/v1/namespaces/shop/services/a/proxy/x", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var arrived atomic.Int32
			upstream, _ := startStub(t, func(w http.ResponseWriter, req *http.Request) {
				if arrived.Add(1)%50 == 0 && req.ProtoMajor == 2 {
					w.Header().Set("Connection", "close")
				}
				body, _ := io.ReadAll(req.Body)
				_, _ = w.Write(body)
			})
			p := startProxy(t, upstream, strings.Fields(tc.flags)...)
			var wg sync.WaitGroup
			for writer := range writers {
				wg.Go(func() {
					for i := range writesEach {
						body := fmt.Sprintf(`{"data":{"n":"%d-%d"}}`, writer, i)
						req := p.request(tc.method, tc.path, strings.NewReader(body))
						if tc.isChunked {
							req.ContentLength = -1
						}
						if got, err := p.textOf(req); got != body {
							t.Errorf("sent %s, and got %q, %v", body, got, err)
						}
					}
				})
			}
			wg.Wait()
			if got := arrived.Load(); got != writers*writesEach {
				t.Errorf("the server handled %d writes, want %d", got, writers*writesEach)
			}
		})
	}
}

func TestAnInformerResumesAfterAnOutage(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(protocol.name, func(t *testing.T) {
			t.Parallel()
			env := server.New(t)
			link, upstream := startLink(t, env)
			p := startProxy(t, upstream)
			config := speaking(protocol.alpn, p.config)
			config.Wrap(env.Requests.Transport)
			client, err := dynamic.NewForConfig(config)
			must(t, err)
			widgets := harness.WidgetGVK.GroupVersion().WithResource("widgets")
			informer := dynamicinformer.NewFilteredDynamicInformer(client, widgets, env.Namespace, 0, nil, nil).Informer()
			go informer.RunWithContext(t.Context())
			harness.Eventually(t, "the informer's start", informer.HasSynced)
			awaitWidget := func(name string) {
				harness.Eventually(t, "Widget "+name, func() bool {
					_, exists, _ := informer.GetStore().GetByKey(env.Key(name).String())
					return exists
				})
			}
			// client-go lists again after a watch that has delivered nothing, and lasted under a second.
			env.CreateWidget("before")
			awaitWidget("before")

			env.Requests.Reset()
			link.cut()
			env.CreateWidget("during")
			p.await(`(?s)(No response from the API server.*){2}`)
			link.restore()
			awaitWidget("during")
			for _, req := range env.Requests.List() {
				if !harness.Watch(req) || req.Query.Has("sendInitialEvents") {
					t.Errorf("the informer listed again: %s?%s", req, req.Query.Encode())
				}
			}
		})
	}
}

// A link passes connections on to the API server. While it is cut, they are refused.
type link struct {
	t                *testing.T
	address, backend string

	mu   sync.Mutex
	open []io.Closer
}

// startLink also returns a kubeconfig that leads through the link.
func startLink(t *testing.T, env *harness.Env) (*link, string) {
	config := env.UnrecordedConfig()
	backend, err := url.Parse(config.Host)
	must(t, err)
	l := &link{t: t, address: "127.0.0.1:0", backend: backend.Host}
	l.restore()
	t.Cleanup(l.cut)
	config.Host = "https://" + l.address
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, apiserver.WriteKubeconfig(kubeconfig, config))
	return l, kubeconfig
}

func (l *link) restore() {
	var listener net.Listener
	harness.Eventually(l.t, "the link's port", func() bool {
		var err error
		listener, err = net.Listen("tcp", l.address)
		return err == nil
	})
	l.address = listener.Addr().String()
	l.closeAtCut(listener)
	go func() {
		for {
			front, err := listener.Accept()
			if err != nil {
				return
			}
			l.closeAtCut(front)
			if back, err := net.Dial("tcp", l.backend); err == nil {
				l.closeAtCut(back)
				go func() { _, _ = io.Copy(front, back) }()
				go func() { _, _ = io.Copy(back, front) }()
			}
		}
	}()
}

func (l *link) closeAtCut(c io.Closer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open = append(l.open, c)
}

func (l *link) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.open {
		_ = c.Close()
	}
	l.open = nil
}
