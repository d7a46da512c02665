package proxy_test

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// Python's client speaks only the first of these, and client-go prefers the second.
var protocols = []struct{ name, alpn string }{{"HTTP1", "http/1.1"}, {"HTTP2", "h2"}}

func speaking(alpn string, config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.NextProtos = []string{alpn}
	return config
}

// BenchmarkLatency sends each request directly, through a bare reverse proxy and through
// statusquo-proxy in turn, and reports the ratios of the medians. Each time also covers
// the client's own encoding.
func BenchmarkLatency(b *testing.B) {
	update := func(c client.Client, w *harness.Widget) error { return c.Status().Update(b.Context(), w) }
	get := func(c client.Client, w *harness.Widget) error {
		return c.Get(b.Context(), client.ObjectKeyFromObject(w), w)
	}
	for _, tc := range []struct {
		name string
		// prepare is not timed.
		prepare, request func(client.Client, *harness.Widget) error
	}{
		{"Get", get, get},
		{"NeededWrite", func(c client.Client, w *harness.Widget) error {
			defer func() { w.Status.Counter++ }()
			return get(c, w)
		}, update},
		{"NeedlessWrite", get, update},
	} {
		for _, protocol := range protocols {
			b.Run(tc.name+"/"+protocol.name, func(b *testing.B) {
				env := server.New(b)
				upstream := env.Kubeconfig()
				type route struct {
					client client.Client
					widget *harness.Widget
					times  []time.Duration
				}
				direct := &route{client: newClient(b, env, speaking(protocol.alpn, loadConfig(b, upstream))), widget: env.CreateWidget("direct")}
				proxied := &route{client: newClient(b, env, speaking(protocol.alpn, startProxy(b, upstream).config)), widget: env.CreateWidget("proxied")}
				bare := &route{client: newClient(b, env, speaking(protocol.alpn, startBareProxy(b, upstream))), widget: env.CreateWidget("bare")}
				for b.Loop() {
					for _, r := range []*route{direct, bare, proxied} {
						must(b, tc.prepare(r.client, r.widget))
						began := time.Now()
						must(b, tc.request(r.client, r.widget))
						r.times = append(r.times, time.Since(began))
					}
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(medianMicros(direct.times), "direct-µs")
				b.ReportMetric(medianMicros(proxied.times), "proxied-µs")
				b.ReportMetric(medianMicros(proxied.times)/medianMicros(direct.times), "ratio")
				b.ReportMetric(medianMicros(bare.times)/medianMicros(direct.times), "bare-ratio")
				b.ReportMetric(medianMicros(proxied.times)/medianMicros(bare.times), "proxied/bare")
			})
		}
	}
}

func medianMicros(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2].Microseconds())
}

// BenchmarkWatches reports the proxy's peak resident memory with 1,000 open watches.
// An iteration changes an object of 4 KB 30 times, and reads each event from every watch.
// The peak is reached only once the garbage of those events has been collected a few times.
func BenchmarkWatches(b *testing.B) {
	for _, protocol := range protocols {
		b.Run(protocol.name, func(b *testing.B) {
			env := server.New(b)
			p := startProxy(b, env.Kubeconfig())
			c, err := rest.HTTPClientFor(speaking(protocol.alpn, p.config))
			must(b, err)
			widget := env.CreateWidget("a")
			url := fmt.Sprintf("%s/apis/%s/namespaces/%s/widgets?watch=true&resourceVersion=%s",
				p.config.Host, harness.WidgetGVK.GroupVersion(), env.Namespace, widget.ResourceVersion)
			var watches []*bufio.Reader
			for range 1000 {
				resp, err := c.Get(url)
				must(b, err)
				b.Cleanup(func() { _ = resp.Body.Close() })
				if resp.StatusCode != http.StatusOK {
					b.Fatal(resp.Status)
				}
				watches = append(watches, bufio.NewReader(resp.Body))
			}

			widget.Spec.Color = strings.Repeat("x", 4000)
			for b.Loop() {
				for range 30 {
					widget.Spec.Size++
					must(b, env.Client.Update(b.Context(), widget))
					for _, watch := range watches {
						if event, err := watch.ReadString('\n'); !strings.Contains(event, `"resourceVersion":"`+widget.ResourceVersion) {
							b.Fatalf("read %.200q, %v", event, err)
						}
					}
				}
			}
			b.ReportMetric(peakMegabytes(b, p.cmd.Process.Pid), "peak-MB")
		})
	}
}

func peakMegabytes(b *testing.B, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		b.Skipf("Only Linux tells a process's peak memory: %v", err)
	}
	kibibytes, err := strconv.Atoi(string(match[1]))
	must(b, err)
	return float64(kibibytes) * 1024 / 1e6
}
