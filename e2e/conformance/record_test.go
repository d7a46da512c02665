package conformance_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/internal/ledger"
)

func (r *run) encode(value any) string {
	r.t.Helper()
	data, err := json.Marshal(value)
	r.must(err)
	return string(data)
}

// A wire records requests in full, as they leave the process.
type wire struct {
	mu   sync.Mutex
	sent []sentRequest
}

type sentRequest struct {
	*http.Request
	body []byte
}

func recordWire(cfg *rest.Config) *wire {
	w := &wire{}
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return harness.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
			sent := sentRequest{Request: req.Clone(req.Context())}
			if req.Body != nil {
				var err error
				if sent.body, err = io.ReadAll(req.Body); err != nil {
					return nil, err
				}
				sent.Body = io.NopCloser(bytes.NewReader(sent.body))
			}
			w.mu.Lock()
			w.sent = append(w.sent, sent)
			w.mu.Unlock()
			return next.RoundTrip(sent.Request)
		})
	})
	return w
}

// lateWrites returns how many of the requests were deferred writes.
func (w *wire) lateWrites() (count int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, req := range w.sent {
		if ledger.IsLate(req.Context()) {
			count++
		}
	}
	return count
}

// describe returns the requests as text, in order. Informers open their watches
// in the background and with random timeouts, so those come apart, as a set.
func (w *wire) describe(r *run) (requests, watches []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, req := range w.sent {
		query := req.URL.Query()
		if query.Get("watch") == "true" {
			watches = append(watches, req.URL.Path+" accept "+req.Header.Get("Accept"))
			continue
		}
		contentType, body := req.Header.Get("Content-Type"), string(req.body)
		if contentType == runtime.ContentTypeProtobuf {
			// Protobuf's length prefixes leave no way to mask a resourceVersion in place.
			obj, err := runtime.Decode(serializer.NewCodecFactory(r.env.Scheme).UniversalDeserializer(), req.body)
			r.must(err)
			body = r.encode(obj)
		}
		requests = append(requests, fmt.Sprintf("%s %s?%s\naccept %s\ncontent %s\n%s",
			req.Method, req.URL.Path, req.URL.RawQuery, req.Header.Get("Accept"), contentType, body))
	}
	slices.Sort(watches)
	return requests, slices.Compact(watches)
}

// A history is what a watch outside the controller sees of the subject's kind.
type history struct {
	events []watch.Event
	done   chan struct{}
}

// lastName is the name of an object whose creation marks the end of a history.
const lastName = "last"

func watchHistory(r *run) *history {
	c, err := client.NewWithWatch(r.env.UnrecordedConfig(), client.Options{Scheme: r.env.Scheme, Mapper: r.env.Mapper})
	r.must(err)
	fromCache := &client.ListOptions{Namespace: r.key.Namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	w, err := c.Watch(r.ctx, r.scenario.subject.list(), fromCache)
	r.must(err)
	h := &history{done: make(chan struct{})}
	go func() {
		defer w.Stop()
		for event := range w.ResultChan() {
			obj, ok := event.Object.(client.Object)
			if !ok {
				return
			}
			if obj.GetName() == lastName {
				close(h.done)
				return
			}
			h.events = append(h.events, event)
		}
	}()
	return h
}

// finish returns every event so far as text, and the resourceVersion of each.
func (h *history) finish(r *run) (events, versions []string) {
	s := r.scenario.subject
	r.must(r.env.Client.Create(r.ctx, s.object(r.env.Key(lastName), fields{"spec": s.spec(0)})))
	select {
	case <-h.done:
	case <-r.ctx.Done():
		r.t.Fatal("The watch ended before it had shown every version")
	}
	for _, event := range h.events {
		events = append(events, r.encode(event))
		versions = append(versions, event.Object.(client.Object).GetResourceVersion())
	}
	return events, versions
}
