//go:build cluster

package twin

import (
	"bytes"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	toolscache "k8s.io/client-go/tools/cache"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/statuswriter"
)

// A way is how the wrapped twin's controller uses the library.
type way string

const (
	wrap       way = "Wrap"
	wrapConfig way = "WrapConfig"
	// naive does not use it. It is the broken variant, which shows that the model can fail.
	naive way = "Naive"
)

func newPair(t *testing.T, v variant) *pair {
	p := &pair{t: t, mode: v.mode, plain: newTwin(t, v), wrapped: newTwin(t, v), events: make(chan struct{}, 1)}
	p.plain.own = p.plain.env.NewClient()
	p.plain.second = p.plain.own
	p.plain.live = p.plain.own

	env := p.wrapped.env
	p.watches = env.PausableWatches()
	var lists atomic.Int64
	env.Config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return harness.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
			if req.URL.Query().Has("limit") {
				lists.Add(1)
			}
			return next.RoundTrip(req)
		})
	})
	var opts []statusquo.Option
	if v.noisy {
		opts = append(opts, statusquo.WithStatus(statuswriter.RefreshAfter(noisyRefresh)))
	}
	switch v.way {
	case wrapConfig:
		env.Config = statusquo.WrapConfig(env.Config, opts...)
	case naive:
		env.Config.Wrap(skipRepeatedPatches)
	}
	mgr := env.NewManager()
	// The model looks at the cache from beneath the library, so that its looks are no reads.
	cache := mgr.GetCache()
	if v.way == wrap {
		mgr = statusquo.Wrap(mgr, opts...)
	}
	p.wrapped.cache = cache
	p.wrapped.own = mgr.GetClient()
	p.wrapped.second = p.wrapped.newClient(mgr.GetConfig(), mgr.GetHTTPClient())
	p.wrapped.live = mgr.GetAPIReader()

	for _, s := range subjects {
		p.wrapped.gvk = s.gvk
		obj := p.wrapped.typed(p.wrapped.named())
		_, err := mgr.GetCache().GetInformer(t.Context(), obj)
		must(t, err)
		informer, err := cache.GetInformer(t.Context(), obj)
		must(t, err)
		_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { p.signalEvent() },
			UpdateFunc: func(any, any) { p.signalEvent() },
			DeleteFunc: func(any) { p.signalEvent() },
		})
		must(t, err)
	}
	env.Start(mgr)
	t.Cleanup(p.resume)
	if v.hub.streamsLists && lists.Load() > 0 {
		t.Errorf("The informers fell back to %d plain lists, so streamed lists are not tested", lists.Load())
	}
	return p
}

// skipRepeatedPatches answers a patch that repeats the last one with the last response.
func skipRepeatedPatches(next http.RoundTripper) http.RoundTripper {
	var (
		mu          sync.Mutex
		lastRequest string
		last        http.Response
		lastBody    []byte
	)
	return harness.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
		if req.Method != http.MethodPatch {
			return next.RoundTrip(req)
		}
		mu.Lock()
		defer mu.Unlock()
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return nil, err
		}
		if request := req.URL.String() + string(body); request != lastRequest {
			req = req.Clone(req.Context())
			req.Body = io.NopCloser(bytes.NewReader(body))
			resp, err := next.RoundTrip(req)
			if err != nil {
				return nil, err
			}
			defer resp.Body.Close() //nolint:errcheck // It has been read to its end.
			if lastBody, err = io.ReadAll(resp.Body); err != nil {
				return nil, err
			}
			lastRequest = request
			last = *resp
		}
		answer := last
		answer.Body = io.NopCloser(bytes.NewReader(lastBody))
		return &answer, nil
	})
}
