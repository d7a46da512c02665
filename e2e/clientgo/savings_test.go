package clientgo_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/propagation"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/statusquo/statusquo/clientgo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func wrapped(e *harness.Env) *rest.Config { return clientgo.WrapConfig(e.Config) }

var tracing = sdktrace.NewTracerProvider()

func traced(next http.RoundTripper) http.RoundTripper {
	return otelhttp.NewTransport(next, otelhttp.WithTracerProvider(tracing), otelhttp.WithPropagators(propagation.TraceContext{}))
}

// behindGateway returns a config for a proxy that serves the API beneath prefix.
func behindGateway(t *testing.T, cfg *rest.Config, prefix string) *rest.Config {
	transport, err := rest.TransportFor(cfg)
	if err != nil {
		t.Fatal(err)
	}
	server, _ := url.Parse(cfg.Host)
	proxy := &httputil.ReverseProxy{Transport: transport, Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(server) }}
	gateway := httptest.NewServer(http.StripPrefix(prefix, proxy))
	t.Cleanup(gateway.Close)
	return &rest.Config{Host: gateway.URL + prefix, QPS: -1}
}

// sentOfTen settles the Widget, and returns how many of ten more writes go out. Each has a span of its own.
func (r *rig) sentOfTen(informer cache.SharedIndexInformer) int {
	r.must(r.setPhase(r.t.Context(), "Running"))
	r.catchUp(informer)
	r.Requests.Reset()
	for range 10 {
		ctx, span := tracing.Tracer("test").Start(r.t.Context(), "pass")
		r.must(r.setPhase(ctx, "Running"))
		span.End()
	}
	return r.Requests.Count(harness.Write)
}

func TestAnyClientSkips(t *testing.T) {
	above := func(wrapper func(http.RoundTripper) http.RoundTripper) func(*testing.T, *harness.Env) *rest.Config {
		return func(_ *testing.T, e *harness.Env) *rest.Config {
			cfg := wrapped(e)
			cfg.Wrap(wrapper)
			return cfg
		}
	}
	cases := map[string]struct {
		connect func(*testing.T, *harness.Env) *rest.Config
		want    int
	}{
		"Unwrapped":    {func(_ *testing.T, e *harness.Env) *rest.Config { return e.Config }, 10},
		"Weights":      {above(changing(func(req *http.Request) { req.Header.Set("Accept", "application/json;q=0.9, */*;q=0.1") })), 0},
		"OwnHeader":    {above(changing(func(req *http.Request) { req.Header.Set("X-Team", "a") })), 0},
		"TracingAbove": {above(traced), 0},
		"TracingBeneath": {func(_ *testing.T, e *harness.Env) *rest.Config {
			e.Config.Wrap(traced)
			return wrapped(e)
		}, 0},
		"Karmada": {func(t *testing.T, e *harness.Env) *rest.Config {
			return clientgo.WrapConfig(behindGateway(t, e.Config, "/apis/cluster.karmada.io/v1alpha1/clusters/member/proxy"))
		}, 0},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, func(e *harness.Env) *rest.Config { return tc.connect(t, e) })
			if got := r.sentOfTen(r.inform("")); got != tc.want {
				t.Errorf("%d of 10 needless writes were sent, want %d", got, tc.want)
			}
		})
	}
}

func TestSkipsResume(t *testing.T) {
	setLabel := func(r *rig, value string) {
		patch := []byte(`{"metadata":{"labels":{"team":"` + value + `"}}}`)
		r.must(r.widgets.Patch(r.t.Context(), "w", types.MergePatchType, patch, metav1.PatchOptions{}))
	}
	cases := map[string]func(*rig){
		"AfterADeleteOfOtherObjects": func(r *rig) {
			r.must(nil, r.widgets.DeleteCollection(r.t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "team=b"}))
		},
		"AfterTheObjectLeftAnotherInformer": func(r *rig) {
			setLabel(r, "a")
			other := r.inform("team=a")
			harness.Eventually(r.t, "the Widget to arrive", func() bool { return r.cached(other) != nil })
			setLabel(r, "b")
			harness.Eventually(r.t, "the Widget to leave", func() bool { return r.cached(other) == nil })
		},
	}
	for name, disturb := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, wrapped)
			informer := r.inform("")
			r.sentOfTen(informer)
			disturb(r)
			if got := r.sentOfTen(informer); got != 0 {
				t.Errorf("%d of 10 needless writes were sent", got)
			}
		})
	}
}
