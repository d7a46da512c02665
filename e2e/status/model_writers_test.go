package status_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
	clientadapter "github.com/statusquo/statusquo/internal/adapter/client"
	"github.com/statusquo/statusquo/internal/adapter/transport"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
)

// The model's writers.
const (
	firstClient    = "first"
	secondClient   = "second"
	watchingConfig = "watching"
	configPerPass  = "per-pass"
)

// A process is the writers that share one ledger.
type process struct {
	transport transport.Config
	clients   map[string]client.Client
	// events goes into the watch of the writer watchingConfig, and watch is its other end.
	events *bytes.Buffer
	watch  io.Reader
}

// start returns a new process, whose watch has shown seen.
func (m *model) start(seen *unstructured.Unstructured) *process {
	e := engine.Engine{Ledger: &ledger.Ledger{}, Status: engine.ResolveStatus(nil, false), Objects: engine.ResolveObjects(nil, false)}
	p := &process{
		transport: transport.Config{Engine: e, MaxStoredBytes: transport.DefaultMaxStoredBytes},
		clients:   map[string]client.Client{}, events: &bytes.Buffer{},
	}
	for _, name := range []string{firstClient, secondClient} {
		c := clientadapter.Wrap(m.cache)
		c.Engine, p.clients[name] = e, c
	}

	// The watch never reaches the server, so that the model decides what it has shown.
	httpClient := m.httpClient(p, func(next http.RoundTripper) http.RoundTripper {
		return harness.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
			if !req.URL.Query().Has("watch") {
				return next.RoundTrip(req)
			}
			return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(p.events)}, nil
		})
	})
	resp, err := httpClient.Get(fmt.Sprintf("%s/apis/%s/widgets?watch=true", strings.TrimSuffix(m.Config.Host, "/"), m.gvk.GroupVersion()))
	m.must(err)
	m.t.Cleanup(func() { m.must(resp.Body.Close()) })
	p.watch, p.clients[watchingConfig] = resp.Body, readsFrom{m.clientOver(httpClient), m.cache}
	m.process = p
	m.deliver(nil, seen)
	return p
}

func (m *model) httpClient(p *process, beneath func(http.RoundTripper) http.RoundTripper) *http.Client {
	config := rest.CopyConfig(m.Config)
	config.Wrap(beneath)
	config.Wrap(p.transport.Wrap)
	httpClient, err := rest.HTTPClientFor(config)
	m.must(err)
	return httpClient
}

func (m *model) clientOver(httpClient *http.Client) client.Client {
	c, err := client.New(m.Config, client.Options{Scheme: m.Scheme, Mapper: m.Mapper, HTTPClient: httpClient})
	m.must(err)
	return c
}

// deliver passes one change through the watch.
func (m *model) deliver(before, after *unstructured.Unstructured) {
	event := map[string]any{"type": watch.Modified, "object": after}
	if after == nil {
		event = map[string]any{"type": watch.Deleted, "object": before}
	}
	m.must(json.NewEncoder(m.events).Encode(event))
	_, err := io.CopyN(io.Discard, m.watch, int64(m.events.Len()))
	m.must(err)
}

// writer returns a writer by its name, and an unwrapped client that reads what it reads.
func (m *model) writer(name string) (wrapped, unwrapped client.Client) {
	m.manager = client.FieldOwner(name)
	if name == configPerPass {
		return m.clientOver(m.httpClient(m.process, nil)), m.cache.Client
	}
	return m.clients[name], m.cache
}

// modelVerbs adds writes to the main resource, which set the color to the status's phase.
var modelVerbs = func() map[string]verb {
	all := maps.Clone(verbs)
	for name, write := range map[string]func(ctx context.Context, r *rig, c client.Client, w *widget) error{
		"SpecUpdate": func(ctx context.Context, _ *rig, c client.Client, w *widget) error { return c.Update(ctx, w) },
		"SpecMerge": func(ctx context.Context, _ *rig, c client.Client, w *widget) error {
			return c.Patch(ctx, w, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"color":%q}}`, w.Spec.Color)))
		},
		"SpecJSONPatch": func(ctx context.Context, _ *rig, c client.Client, w *widget) error {
			return c.Patch(ctx, w, client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op":"add","path":"/spec/color","value":%q}]`, w.Spec.Color)))
		},
		"SpecApply": func(ctx context.Context, r *rig, c client.Client, w *widget) error {
			return c.Apply(ctx, harness.NewWidgetConfig(r.key, &harness.WidgetSpec{Color: w.Spec.Color}, nil), r.manager, client.ForceOwnership)
		},
	} {
		all[name] = func(r *rig, c client.Client, status harness.WidgetStatus) error {
			w := &widget{}
			if err := c.Get(r.t.Context(), r.key, w); err != nil {
				return err
			}
			w.Spec.Color = "color" + status.Phase
			return write(r.t.Context(), r, c, w)
		}
	}
	return all
}()
