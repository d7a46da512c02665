//go:build cluster

package twin

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// A place is one of the two clusters that a controller can write to.
type place int

const (
	hub place = iota
	member
)

// A twin is one of the two objects, with the clients that write it. Each twin has its own namespace.
type twin struct {
	t   *testing.T
	env *harness.Env
	// own and second are the controller's clients, and live is its uncached reader.
	own, second client.Client
	live        client.Reader
	// cache is nil for the unwrapped twin. That reads cached, which the model keeps in step.
	cache  client.Reader
	cached *unstructured.Unstructured
	// others are the clients of another process, by place.
	others [2]client.Client
	// response is what the controller's last write returned, if that succeeded.
	response *unstructured.Unstructured

	gvk  schema.GroupVersionKind
	name string

	// sent counts the controller's writes that have reached a server.
	sent         atomic.Int64
	loseResponse atomic.Bool
	sawConflict  atomic.Bool
	// emptyVersions counts the object's versions that have changed nothing.
	emptyVersions atomic.Int64

	mu      sync.Mutex
	objects [2]*unstructured.Unstructured
}

// newTwin returns a twin whose env.Config is ready for the controller's clients.
func newTwin(t *testing.T, v variant) *twin {
	tw := &twin{t: t, env: v.hub.New(t)}
	memberEnv := v.member.New(t)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: tw.env.Namespace}}
	must(t, memberEnv.Client.Create(t.Context(), namespace))

	var configs [2]*rest.Config
	for at, env := range []*harness.Env{hub: tw.env, member: memberEnv} {
		configs[at] = env.UnrecordedConfig()
		configs[at].Wrap(tw.noteStored(place(at)))
		tw.others[at] = tw.newClient(configs[at], nil)
		configs[at].Wrap(tw.countAndLose)
	}
	tw.env.Config = configs[hub]
	if v.routed {
		route, err := harness.RouteByContext(configs[member])
		must(t, err)
		tw.env.Config.Wrap(route)
		tw.env.Config.Wrap(harness.ImpersonateByContext)
	}
	return tw
}

func (tw *twin) newClient(cfg *rest.Config, httpClient *http.Client) client.Client {
	c, err := client.New(cfg, client.Options{Scheme: tw.env.Scheme, Mapper: tw.env.Mapper, HTTPClient: httpClient})
	must(tw.t, err)
	return c
}

func (tw *twin) clientFor(w write) client.Client {
	if w.byHTTPClient {
		return tw.second
	}
	return tw.own
}

// named returns an object that holds only the twin's kind and name.
func (tw *twin) named() *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(tw.gvk)
	obj.SetNamespace(tw.env.Namespace)
	obj.SetName(tw.name)
	return obj
}

// read returns the object that the controller starts w from.
func (tw *twin) read(w write) result {
	switch {
	case w.base == onlyName:
		return result{object: tw.named()}
	case w.base == fromResponse && tw.response != nil:
		return result{object: tw.response}
	case w.base == fromServer:
		obj := tw.argument(w, tw.named())
		err := tw.live.Get(contextOf(tw.t.Context(), w), client.ObjectKeyFromObject(obj), obj)
		return result{toUnstructured(obj), err}
	case tw.cache != nil:
		obj := tw.typed(tw.named())
		err := tw.own.Get(tw.t.Context(), client.ObjectKeyFromObject(obj), obj)
		return result{toUnstructured(obj), err}
	case tw.cached == nil:
		return result{toUnstructured(tw.typed(tw.named())), apierrors.NewNotFound(schema.GroupResource{}, tw.name)}
	default:
		return result{object: toUnstructured(tw.typed(tw.cached))}
	}
}

// stored returns what the server holds, or nil. It is known from the responses to
// all writes, beneath the library, which spares a request on each step.
func (tw *twin) stored(at place) *unstructured.Unstructured {
	tw.mu.Lock()
	defer tw.mu.Unlock()
	return tw.objects[at]
}

func (tw *twin) noteStored(at place) transport.WrapperFunc {
	return func(next http.RoundTripper) http.RoundTripper {
		return harness.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
			resp, err := next.RoundTrip(req)
			isWrite := req.Method != http.MethodGet && !req.URL.Query().Has("dryRun")
			if err != nil || !isWrite || resp.StatusCode >= http.StatusMultipleChoices {
				return resp, err
			}
			var obj *unstructured.Unstructured
			if req.Method != http.MethodDelete {
				if obj, err = peek(resp); err != nil {
					return nil, err
				}
			}
			tw.mu.Lock()
			defer tw.mu.Unlock()
			// The responses to concurrent writes may come in either order.
			if obj == nil || versionOf(obj) > versionOf(tw.objects[at]) {
				if isEmptyVersion(tw.objects[at], obj) {
					tw.emptyVersions.Add(1)
				}
				tw.objects[at] = obj
			}
			return resp, nil
		})
	}
}

// peek decodes a response and leaves its body unread. A built-in kind goes through
// its Go type, so that protobuf and JSON give the same.
func peek(resp *http.Response) (*unstructured.Unstructured, error) {
	data, err := io.ReadAll(resp.Body)
	if err = errors.Join(err, resp.Body.Close()); err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(data))
	if builtIn, gvk, err := scheme.Codecs.UniversalDeserializer().Decode(data, nil, nil); err == nil {
		obj := toUnstructured(builtIn)
		obj.SetGroupVersionKind(*gvk)
		return obj, nil
	}
	obj := &unstructured.Unstructured{}
	return obj, obj.UnmarshalJSON(data)
}

// versionOf returns obj's resourceVersion, or 0 if there is none.
func versionOf(obj *unstructured.Unstructured) uint64 {
	if obj == nil {
		return 0
	}
	return parseVersion(obj.GetResourceVersion())
}

func parseVersion(resourceVersion string) uint64 {
	version, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return version
}

var errLost = errors.New("the response was lost")

func (tw *twin) countAndLose(next http.RoundTripper) http.RoundTripper {
	return harness.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
		resp, err := next.RoundTrip(req)
		if err != nil || req.Method == http.MethodGet {
			return resp, err
		}
		tw.sent.Add(1)
		if resp.StatusCode == http.StatusConflict {
			tw.sawConflict.Store(true)
		}
		if tw.loseResponse.Load() {
			return nil, errors.Join(errLost, resp.Body.Close())
		}
		return resp, nil
	})
}
