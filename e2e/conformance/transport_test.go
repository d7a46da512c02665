package conformance_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// A fault stands between the library and the server, in place of one request.
type fault func(req *http.Request, server http.RoundTripper) (*http.Response, error)

// faultyClient returns a client whose next writes meet the faults that are queued, one each.
func faultyClient(r *run) (c client.Client, queue *[]fault) {
	queue = new([]fault)
	r.env.Config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return harness.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
			if req.Method == http.MethodGet || len(*queue) == 0 {
				return next.RoundTrip(req)
			}
			first := (*queue)[0]
			*queue = (*queue)[1:]
			return first(req, next)
		})
	})
	return r.newClient(r.config()), queue
}

func respond(code int, header http.Header, body string) fault {
	return func(req *http.Request, _ http.RoundTripper) (*http.Response, error) {
		return &http.Response{StatusCode: code, Header: header, Body: io.NopCloser(strings.NewReader(body)), Request: req}, req.Body.Close()
	}
}

var errConnection = errors.New("the connection broke")

// writeFaults are the ways in which a write can go wrong on its way.
var writeFaults = map[string]fault{
	"TooManyRequests": respond(http.StatusTooManyRequests, http.Header{"Retry-After": {"0"}}, "slow down"),
	"PageFromAProxy":  respond(http.StatusBadGateway, http.Header{"Content-Type": {"text/html"}}, "<h1>Bad gateway</h1>"),
	"NoObject":        respond(http.StatusOK, http.Header{"Content-Type": {runtime.ContentTypeJSON}}, `{"metadata":[`),
	"ResponseLost": func(req *http.Request, server http.RoundTripper) (*http.Response, error) {
		resp, err := server.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		return nil, errors.Join(errConnection, resp.Body.Close())
	},
	"ResponseCutShort": func(req *http.Request, server http.RoundTripper) (*http.Response, error) {
		resp, err := server.RoundTrip(req)
		if err == nil {
			resp.Body = readCloser{io.MultiReader(io.LimitReader(resp.Body, 100), iotest.ErrReader(errConnection)), resp.Body}
		}
		return resp, err
	},
}

type readCloser struct {
	io.Reader
	io.Closer
}

type warningList []string

func (l *warningList) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	*l = append(*l, text)
}

func transportScenarios() map[string]scenario {
	scenarios := map[string]scenario{
		"Warnings": {
			reason:  "The server's warnings about a write that is sent reach the client's handler.",
			subject: widgets,
			steps: func(r *run) {
				var warnings warningList
				r.env.Config.WarningHandlerWithContext = &warnings
				r.use(r.newClient(r.config()))
				for n := range 2 {
					r.sendToBothParts(types.MergePatchType, fmt.Sprintf(`{"spec":{"size":%d,"unknown":1},"status":{"counter":%[1]d}}`, n+5))
				}
				if len(warnings) == 0 {
					r.t.Error("There was no warning")
				}
				r.note("warnings", warnings)
			},
		},
		"Watch": {
			reason:  "A watch delivers every event, however its stream is cut into pieces.",
			subject: widgets,
			steps: func(r *run) {
				r.env.Config.Wrap(func(next http.RoundTripper) http.RoundTripper {
					return harness.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
						resp, err := next.RoundTrip(req)
						if err == nil {
							resp.Body = readCloser{iotest.OneByteReader(resp.Body), resp.Body}
						}
						return resp, err
					})
				})
				obj := stored(r, r.empty())
				from := &client.ListOptions{Namespace: r.key.Namespace, Raw: &metav1.ListOptions{ResourceVersion: obj.GetResourceVersion()}}
				w, err := r.newClient(r.config()).Watch(r.ctx, widgets.list(), from)
				r.must(err)
				defer w.Stop()
				r.foreignWrite(fields{"status": fields{"lastError": "a \"}\n{\\"}})
				r.foreignWrite(fields{"status": fields{"lastError": strings.Repeat("long ", 400)}})
				r.must(r.env.Client.Delete(r.ctx, obj))
				for range 3 {
					r.note("event", <-w.ResultChan())
				}
			},
		},
		"OtherRepresentations": {
			reason:  "A client that asks for YAML, for metadata or for a table gets that, never the JSON that was stored for it.",
			subject: widgets,
			steps: func(r *run) {
				cfg := r.config()
				c, err := rest.HTTPClientFor(cfg)
				r.must(err)
				url := fmt.Sprintf("%s/apis/%s/namespaces/%s/widgets/%s/status", strings.TrimSuffix(cfg.Host, "/"), widgets.gvk.GroupVersion(), r.key.Namespace, r.key.Name)
				send := func(method, accept, body string) {
					req, err := http.NewRequestWithContext(r.ctx, method, url, strings.NewReader(body))
					r.must(err)
					req.Header = http.Header{"Accept": {accept}, "Content-Type": {string(types.MergePatchType)}}
					resp, err := c.Do(req)
					r.must(err)
					data, err := io.ReadAll(resp.Body)
					r.must(errors.Join(err, resp.Body.Close()))
					r.note(accept, []any{resp.StatusCode, resp.Header.Get("Content-Type"),
						bytes.HasPrefix(data, []byte("{")), bytes.Contains(data, []byte(`"Table"`)), bytes.Contains(data, []byte("PartialObjectMetadata"))})
				}
				pass := func(accept string) {
					send(http.MethodGet, "application/json", "")
					send(http.MethodPatch, accept, `{"status":{"phase":"Running"}}`)
				}
				for _, accept := range []string{
					"application/json", "application/yaml", "text/plain", "application/yaml,application/json",
					"application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json", "application/json;as=Table;g=meta.k8s.io;v=v1",
				} {
					// A response that cannot be read leaves doubt, for which the next write would be sent anyway.
					r.settles(func() { pass("application/json") })
					pass(accept)
				}
			},
		},
	}
	for name, f := range writeFaults {
		scenarios[name] = scenario{
			reason:  "The caller gets the error, or client-go retries, as without the library. A write back to the old value is sent.",
			subject: widgets,
			steps: func(r *run) {
				c, queue := faultyClient(r)
				r.use(c)
				set := func(obj client.Object, phase string) {
					result, err := mergePatch(write{run: r, obj: obj, part: status, value: fields{"phase": phase}})
					r.returned(phase, result, err)
				}
				r.settles(func() { set(r.read(r.empty()), "Running") })
				obj := r.read(r.empty())
				*queue = []fault{f}
				set(obj, "Failed")
				set(obj, "Running")
			},
		}
	}
	return scenarios
}

func TestTransportPassesTheRestUntouched(t *testing.T) { check(t, transportScenarios(), configClient) }
