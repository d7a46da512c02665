package proxy_test

import (
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func TestLargeWritesTakeTurns(t *testing.T) {
	const writes = 20
	large := strings.Repeat(" ", 950_000)
	for _, protocol := range protocols {
		t.Run(protocol.name, func(t *testing.T) {
			t.Parallel()
			var arrived atomic.Int32
			release := make(chan struct{})
			upstream, _ := startStub(t, func(w http.ResponseWriter, req *http.Request) {
				size, _ := io.Copy(io.Discard, req.Body)
				if size == int64(len(large)) {
					arrived.Add(1)
					<-release
				}
				fmt.Fprint(w, size)
			})
			p := startProxy(t, upstream)
			p.config = speaking(protocol.alpn, p.config)
			began := time.Now()
			var wg sync.WaitGroup
			for i := range writes {
				wg.Go(func() {
					got, err := p.textOf(p.request(http.MethodPut, fmt.Sprint(configMaps, "/large-", i), strings.NewReader(large)))
					if got != fmt.Sprint(len(large)) {
						t.Errorf("a large write got %q, %v", got, err)
					}
				})
			}
			defer wg.Wait()
			defer close(release)

			// The fourth gets in although the first three are stalled, so that they cannot block it for good.
			harness.Eventually(t, "four large writes", func() bool { return arrived.Load() >= 4 })
			wantText(t, p.send(p.request(http.MethodPut, configMaps+"/small", strings.NewReader("{}"))).text(t), "2")
			if got, allowed := int(arrived.Load()), 4+int(time.Since(began).Seconds()/2); got > allowed {
				t.Errorf("%d large writes are in flight, want at most %d", got, allowed)
			}
		})
	}
}

func TestAWatchThatNobodyReadsHoldsLittle(t *testing.T) {
	// This is the window of the test's own client, plus the proxy's, plus buffers.
	const clientWindow, allowed = 64 << 10, 256 << 10
	taken := make(chan int, 1)
	upstream, _ := startStub(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		controller := http.NewResponseController(w)
		total := 0
		for controller.SetWriteDeadline(time.Now().Add(2*time.Second)) == nil {
			n, _ := io.WriteString(w, strings.Repeat(event, 50))
			total += n
			if controller.Flush() != nil {
				break
			}
		}
		taken <- total
	})
	p := startProxy(t, upstream)
	transport := transportWithWindow(t, p.config, clientWindow)
	resp, err := transport.RoundTrip(p.request(http.MethodGet, configMaps+"?watch=true", nil))
	must(t, err)
	defer func() { _ = resp.Body.Close() }()
	if got := <-taken; got > allowed {
		t.Errorf("the server could send %d bytes, want at most %d", got, allowed)
	}
}

// transportWithWindow speaks HTTP/2, and takes only that many bytes of a body that is not read.
func transportWithWindow(t testing.TB, config *rest.Config, window int) *http.Transport {
	tlsConfig, err := rest.TLSConfigFor(config)
	must(t, err)
	transport := &http.Transport{TLSClientConfig: tlsConfig, ForceAttemptHTTP2: true, HTTP2: &http.HTTP2Config{MaxReceiveBufferPerStream: window}}
	t.Cleanup(transport.CloseIdleConnections)
	return transport
}

// BenchmarkLargeWrites reports the proxy's peak resident memory while many workers each read an
// object of 950 KB and write its status, all at once. A stub plays the server: a real one
// would take gigabytes for this, and be so slow that fewer responses overlap.
func BenchmarkLargeWrites(b *testing.B) {
	items := strings.Repeat(`"`+strings.Repeat("x", 44)+`",`, 20_000)
	widget := func(name string, version, counter int64) string {
		return fmt.Sprintf(`{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":%q,"uid":%[1]q,"resourceVersion":"%d"},"status":{"counter":%d,"items":[%s"last"]}}`,
			name, version, counter, items)
	}
	for _, workers := range []int{16, 160} {
		for _, method := range []string{http.MethodPut, http.MethodPatch} {
			b.Run(fmt.Sprint(method, "/", workers), func(b *testing.B) {
				var round atomic.Int64
				upstream, _ := startStub(b, func(w http.ResponseWriter, req *http.Request) {
					_, _ = io.Copy(io.Discard, req.Body)
					version := round.Load()
					if req.Method != http.MethodGet {
						version++
					}
					w.Header().Set("Content-Type", "application/json")
					_, _ = io.WriteString(w, widget(path.Base(strings.TrimSuffix(req.URL.Path, "/status")), version, version))
				})
				p := startProxy(b, upstream)
				work := func(name string) {
					url := "/apis/example.com/v1/widgets/" + name
					now := round.Load()
					write := p.request(method, url+"/status", strings.NewReader(widget(name, now, now+1)))
					if method == http.MethodPatch {
						write = p.request(method, url+"/status", strings.NewReader(fmt.Sprintf(`{"metadata":{"resourceVersion":"%d"},"status":{"counter":%d}}`, now, now+1)))
						write.Header.Set("Content-Type", "application/merge-patch+json")
					}
					for _, req := range []*http.Request{p.request(http.MethodGet, url, nil), write} {
						if got, err := p.textOf(req); len(got) < len(items) {
							b.Errorf("%s got %.200q, %v", req.Method, got, err)
						}
					}
				}
				for b.Loop() {
					round.Add(1)
					var wg sync.WaitGroup
					for i := range workers {
						wg.Go(func() { work(fmt.Sprint("w", i)) })
					}
					wg.Wait()
				}
				b.ReportMetric(peakMegabytes(b, p.cmd.Process.Pid), "peak-MB")
			})
		}
	}
}

// BenchmarkUnreadWatches reports the proxy's peak resident memory with many open watches that
// nobody reads. A stub sends events to each until the proxy has taken none for five seconds.
func BenchmarkUnreadWatches(b *testing.B) {
	for _, tc := range []struct{ watches, eventBytes int }{{1000, 4000}, {160, 950_000}} {
		b.Run(fmt.Sprintf("%dx%dB", tc.watches, tc.eventBytes), func(b *testing.B) {
			padded := strings.Replace(event, `"metadata"`, `"data":{"a":"`+strings.Repeat("x", tc.eventBytes)+`"},"metadata"`, 1)
			var lastWrite atomic.Int64
			upstream, _ := startStub(b, func(w http.ResponseWriter, req *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				for req.Context().Err() == nil {
					lastWrite.Store(time.Now().UnixNano())
					_, _ = io.WriteString(w, padded)
					w.(http.Flusher).Flush()
				}
			})
			p := startProxy(b, upstream)
			// The client takes most of an event, so that the proxy is left with an incomplete one.
			transport := transportWithWindow(b, p.config, max(64<<10, tc.eventBytes*9/10))
			for b.Loop() {
				for range tc.watches {
					resp, err := transport.RoundTrip(p.request(http.MethodGet, configMaps+"?watch=true", nil))
					must(b, err)
					b.Cleanup(func() { _ = resp.Body.Close() })
				}
				harness.Eventually(b, "full buffers", func() bool { return time.Since(time.Unix(0, lastWrite.Load())) > 5*time.Second })
			}
			b.ReportMetric(peakMegabytes(b, p.cmd.Process.Pid), "peak-MB")
		})
	}
}
