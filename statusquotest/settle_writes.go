package statusquotest

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/rest"

	"github.com/statusquo/statusquo/internal/diagnose/live"
)

// settleUserAgent marks the requests of [AssertSettles] itself.
const settleUserAgent = "statusquotest"

// Writes stands for the write requests that go through one [rest.Config]. Get
// it from [RecordWrites], and pass it to [CountingWrites]. Parallel tests may share it.
type Writes struct {
	// used is set once any request has gone through the config.
	used atomic.Bool

	mu          sync.Mutex
	subscribers map[*writeSubscriber]struct{}
}

type writeSubscriber struct{ notify func(method, path string) }

// RecordWrites returns a copy of config to build the manager with, and the
// [Writes] that are sent through that copy. Dry runs do not count, except those
// of a delete, which do not show in the URL.
func RecordWrites(config *rest.Config) (*rest.Config, *Writes) {
	writes := &Writes{}
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return writesTransport{next, writes} })
	return config, writes
}

func (w *Writes) subscribe(notify func(method, path string)) (unsubscribe func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.subscribers == nil {
		w.subscribers = map[*writeSubscriber]struct{}{}
	}
	subscriber := &writeSubscriber{notify}
	w.subscribers[subscriber] = struct{}{}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.subscribers, subscriber)
	}
}

func (w *Writes) note(req *http.Request) {
	if req.UserAgent() == settleUserAgent {
		return
	}
	w.used.Store(true)
	if req.Method == http.MethodGet || req.Method == http.MethodHead || req.URL.Query().Has("dryRun") {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for subscriber := range w.subscribers {
		subscriber.notify(req.Method, req.URL.Path)
	}
}

type writesTransport struct {
	next   http.RoundTripper
	writes *Writes
}

func (t writesTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	t.writes.note(req)
	return t.next.RoundTrip(req)
}

// WrappedRoundTripper lets client-go reach the transport beneath.
func (t writesTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

// objectOfRequest returns the namespace and name in a request's path, and
// whether these are of the target, in any API version. A create has no name there.
func objectOfRequest(target live.Target, path string) (object string, ok bool) {
	root := "/api/"
	if target.Group != "" {
		root = "/apis/" + target.Group + "/"
	}
	_, rest, found := strings.Cut(path, root)
	if !found {
		return "", false
	}
	steps := strings.Split(rest, "/")[1:] // After the version.
	var namespace, name string
	if target.Namespaced {
		if len(steps) < 2 || steps[0] != "namespaces" {
			return "", false
		}
		namespace, steps = steps[1], steps[2:]
	}
	if len(steps) == 0 || steps[0] != target.Resource.Resource {
		return "", false
	}
	if len(steps) > 1 {
		name = steps[1]
	}
	// Every namespaced object's path starts like that of its Namespace.
	if steps[0] == "namespaces" && len(steps) > 2 && steps[2] != "status" && steps[2] != "finalize" {
		return "", false
	}
	inNamespace := target.Namespace == "" || !target.Namespaced || namespace == target.Namespace
	return namespace + "/" + name, inNamespace && (target.Name == "" || name == target.Name)
}
