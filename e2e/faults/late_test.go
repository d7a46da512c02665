package faults

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// On a busy machine, the late write may come before the step that is meant to race with it.
// What these tests expect holds in either order.

// A deferral is a status write that differed from the one before only in a request id.
type deferral struct {
	earlier, message string
	response         *widget
	// due is a time by which the late write would have gone out.
	due time.Time
}

// deferNoise writes a failure twice, with contexts that end when each call returns.
func (r *rig) deferNoise(verb statusVerb) deferral {
	r.t.Helper()
	d := deferral{earlier: denial(), message: denial()}
	write := func(message string) {
		ctx, cancel := context.WithCancel(r.ctx)
		defer cancel()
		d.response = r.read()
		r.must(verb(ctx, r.c, d.response, failing(message)))
	}
	start := time.Now()
	write(d.earlier)
	r.expectSkipped("A new request id", func() { write(d.message) })
	d.due = time.Now().Add(max(3*time.Second, 4*time.Since(start)) + 1500*time.Millisecond)
	return d
}

func (d deferral) wait() { time.Sleep(time.Until(d.due)) }

func (r *rig) awaitMessage(want string) {
	r.t.Helper()
	// The cache spares the server the polling.
	r.eventually("the server to store "+want, func() bool {
		w := &widget{}
		return r.cache.Get(r.ctx, r.key, w) == nil && messageOf(w) == want
	})
}

func TestTheLateWriteIsTheControllersOwnRequest(t *testing.T) {
	// A logger is a value of the context that says nothing about where a request goes.
	noteLogger := intercept(func(next http.RoundTripper, req *http.Request) (*http.Response, error) {
		logr.FromContextOrDiscard(req.Context()).Info("on the wire", "method", req.Method)
		return next.RoundTrip(req)
	})
	eachCase(t, statusVerbs, setup{prepare: func(r *rig) { r.beneath = noteLogger }}, func(r *rig, verb statusVerb) {
		var logged atomic.Int64
		r.ctx = logr.NewContext(r.ctx, funcr.New(func(_, line string) {
			if strings.Contains(line, "on the wire") && !strings.Contains(line, http.MethodGet) {
				logged.Add(1)
			}
		}, funcr.Options{}))
		d := r.deferNoise(verb)
		r.awaitMessage(d.message)
		writes := r.Requests.List(harness.Write)
		if len(writes) != 2 || logged.Load() != 2 {
			r.t.Fatalf("Sent %v, %d of them with the controller's logger; want two writes with it", writes, logged.Load())
		}
		first, late := writes[0], writes[1]
		if late.String() != first.String() || late.Query.Encode() != first.Query.Encode() {
			r.t.Errorf("The late write is %v?%s, want it like the first, %v?%s", late, late.Query.Encode(), first, first.Query.Encode())
		}
	})
}

func TestTheNextStatusWriteReplacesTheDeferredOne(t *testing.T) {
	eachCase(t, statusVerbs, setup{}, func(r *rig, verb statusVerb) {
		d := r.deferNoise(verb)
		r.setStatus(verb, failing(d.earlier))
		d.wait()
		r.awaitMessage(d.earlier)
	})
}

func TestNoiseThatNeverPausesIsStoredAtTheRefresh(t *testing.T) {
	each(t, setup{refresh: 2 * time.Second}, func(r *rig) {
		d := r.deferNoise(patchStatus)
		r.eventually("newer noise to be stored", func() bool {
			r.setStatus(patchStatus, failing(denial()))
			return messageOf(r.stored()) != d.earlier
		})
	})
}

// guardedWrites carry the resourceVersion of the caller's object.
var guardedWrites = map[string]blindWrite{
	"StatusUpdate": writeOfCounter(updateStatus),
	"Update":       writeOfSize(updateSize),
	"PatchWithALock": writeOfSize(func(ctx context.Context, c client.Client, w *widget) error {
		patch := client.MergeFromWithOptions(w.DeepCopy(), client.MergeFromWithOptimisticLock{})
		w.Spec.Size = 3
		return c.Patch(ctx, w, patch)
	}),
}

func TestTheLateWriteCausesNoConflictForAnEarlierRead(t *testing.T) {
	eachCase(t, guardedWrites, setup{}, func(r *rig, write blindWrite) {
		d := r.deferNoise(updateStatus)
		w := r.read()
		r.awaitMessage(d.message)
		r.must(write.send(r.ctx, r.c, w))
		r.expectRepaired(write)
	})
}

// Under Wrap, the manager's client and a client on its HTTP client are wrapped in different ways.
func TestTheLateWriteCausesNoConflictForAnotherClient(t *testing.T) {
	t.Parallel()
	for name, managersDefers := range map[string]bool{"ManagersClientDefers": true, "HTTPClientDefers": false} {
		t.Run(name, func(t *testing.T) {
			eachCase(t, guardedWrites, setup{ways: []way{wrap, wrapConfig}}, func(r *rig, write blindWrite) {
				deferring, other := r.onHTTPClient(), r.c
				if managersDefers {
					deferring, other = other, deferring
				}
				d := r.deferNoise(func(ctx context.Context, _ client.Client, w *widget, s status) error {
					return updateStatus(ctx, deferring, w, s)
				})
				r.awaitMessage(d.message)
				r.must(write.send(r.ctx, other, d.response))
				r.expectRepaired(write)
			})
		})
	}
}

func TestTheLateWriteCausesNoConflictForAPassThatIsUnderWay(t *testing.T) {
	each(t, setup{}, func(r *rig) {
		passes := 0
		outcome := make(chan error, 1)
		r.control(&widget{}, func(ctx context.Context) (reconcile.Result, error) {
			w := &widget{}
			if err := r.c.Get(ctx, r.key, w); err != nil {
				return reconcile.Result{}, err
			}
			passes++
			switch passes {
			case 1:
				return reconcile.Result{}, updateStatus(ctx, r.c, w, failing(denial()))
			case 2:
				before := w.ResourceVersion
				err := updateStatus(ctx, r.c, w, failing(denial()))
				if w.ResourceVersion != before {
					// The event starts the next pass. A timer might run ahead of the cache.
					return reconcile.Result{}, err
				}
				return reconcile.Result{RequeueAfter: 100 * time.Millisecond}, err
			case 3:
				time.Sleep(6 * time.Second)
				outcome <- updateStatus(ctx, r.c, w, healthy("done"))
			}
			return reconcile.Result{}, nil
		})
		r.eventually("the slow pass", func() bool { return len(outcome) > 0 })
		r.must(<-outcome)
		r.awaitMessage("done")
	})
}

func TestAWriteWaitsForALateWriteInFlight(t *testing.T) {
	t.Parallel()
	for name, write := range guardedWrites {
		t.Run(name, func(t *testing.T) {
			var arrived sync.Map // The rigs whose second write the server has stored.
			prepare := func(r *rig) {
				r.beneath = onWrite(2, func(next http.RoundTripper, req *http.Request) (*http.Response, error) {
					resp, err := next.RoundTrip(req)
					arrived.Store(r, true)
					time.Sleep(2 * time.Second)
					return resp, err
				})
			}
			each(t, setup{prepare: prepare}, func(r *rig) {
				d := r.deferNoise(updateStatus)
				r.eventually("the late write", func() bool {
					_, ok := arrived.Load(r)
					return ok
				})
				r.must(write.send(r.ctx, r.c, d.response))
				r.expectRepaired(write)
			})
		})
	}
}

func TestTheLateWriteHidesNoConflictWithAForeignWrite(t *testing.T) {
	eachCase(t, guardedWrites, setup{}, func(r *rig, write blindWrite) {
		d := r.deferNoise(updateStatus)
		r.awaitMessage(d.message)
		r.foreignPatch(`{"metadata":{"labels":{"team":"a"}}}`)
		if err := write.send(r.ctx, r.c, d.response); !apierrors.IsConflict(err) {
			r.t.Errorf("Got the error %v, want a Conflict", err)
		}
	})
}

func TestTheLateWriteSurvivesAForeignLabel(t *testing.T) {
	eachCase(t, statusVerbs, setup{}, func(r *rig, verb statusVerb) {
		d := r.deferNoise(verb)
		r.foreignPatch(`{"metadata":{"labels":{"team":"a"}}}`)
		r.awaitMessage(d.message)
		if got := r.stored().Labels; got["team"] != "a" {
			r.t.Errorf("The labels are %v, want the foreign one", got)
		}
	})
}

// watchStates are whether the library can know of a foreign write when its late write is due.
var watchStates = map[string]func(*rig) (resume func()){
	"Delivered":   func(*rig) func() { return func() {} },
	"Undelivered": (*rig).stall,
}

func eachVerbAndWatchState(t *testing.T, scenario func(r *rig, verb statusVerb, d deferral, resume func())) {
	t.Parallel()
	for name, begin := range watchStates {
		t.Run(name, func(t *testing.T) {
			eachCase(t, statusVerbs, setup{}, func(r *rig, verb statusVerb) {
				d := r.deferNoise(verb)
				scenario(r, verb, d, begin(r))
			})
		})
	}
}

func TestTheLateWriteLeavesAForeignStatusAlone(t *testing.T) {
	eachVerbAndWatchState(t, func(r *rig, verb statusVerb, d deferral, resume func()) {
		// The other writer has met the same failure, so its status differs only in noise.
		foreign := denial()
		r.must(patchStatus(r.ctx, r.Client, r.named(), failing(foreign)))
		d.wait()
		resume()
		if got := messageOf(r.stored()); got != foreign {
			r.t.Fatalf("The server stores %q, want the foreign %q", got, foreign)
		}

		r.setStatus(verb, failing(d.message))
		r.awaitMessage(d.message)
	})
}

func TestTheLateWriteLeavesASuccessorAlone(t *testing.T) {
	eachVerbAndWatchState(t, func(r *rig, _ statusVerb, d deferral, _ func()) {
		r.must(r.Client.Delete(r.ctx, r.named()))
		successor := r.CreateWidget(r.key.Name)
		d.wait()
		if got := r.stored(); got.ResourceVersion != successor.ResourceVersion {
			r.t.Errorf("The successor was written: %+v", got.Status)
		}
	})
}

func TestTheLateWriteIsTriedAgainAfterAPassingError(t *testing.T) {
	faults := map[string]fault{
		"LostRequest":  loseRequest,
		"LostResponse": loseResponse,
		"Unavailable":  refuse(http.StatusServiceUnavailable, "the server is shutting down"),
		"Throttled":    refuse(http.StatusTooManyRequests, "too many requests"),
	}
	t.Parallel()
	for name, f := range faults {
		t.Run(name, func(t *testing.T) {
			prepare := func(r *rig) {
				// Unwrapped, the controller would get the error and try again by itself.
				if r.way != unwrapped {
					r.beneath = onWrite(2, f)
				}
			}
			each(t, setup{prepare: prepare}, func(r *rig) {
				d := r.deferNoise(updateStatus)
				r.awaitMessage(d.message)
				// Whatever the library believes about the failed request, it must not take this for a no-op.
				r.setStatus(patchStatus, failing(d.earlier))
				r.awaitMessage(d.earlier)
			})
		})
	}
}

// A tokenIssuer stands for client-go's refreshing of tokens, which is above the library's
// transport, and for the server's check of them, which is beneath it.
type tokenIssuer struct {
	current  atomic.Value
	refusals atomic.Int64
}

func (i *tokenIssuer) sign(next http.RoundTripper, req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", i.current.Load().(string))
	return next.RoundTrip(req)
}

func TestNoiseOutlivesItsToken(t *testing.T) {
	var issuers sync.Map
	prepare := func(r *rig) {
		issuer := &tokenIssuer{}
		issuer.current.Store("Bearer first")
		issuers.Store(r, issuer)
		serverToken := r.Config.BearerToken
		r.above = intercept(issuer.sign)
		r.beneath = intercept(func(next http.RoundTripper, req *http.Request) (*http.Response, error) {
			if req.Header.Get("Authorization") != issuer.current.Load() {
				issuer.refusals.Add(1)
				return refuse(http.StatusUnauthorized, "Unauthorized")(next, req)
			}
			req = req.Clone(req.Context())
			req.Header.Set("Authorization", "Bearer "+serverToken)
			return next.RoundTrip(req)
		})
	}
	each(t, setup{prepare: prepare}, func(r *rig) {
		value, _ := issuers.Load(r)
		issuer := value.(*tokenIssuer)
		d := r.deferNoise(updateStatus)
		issuer.current.Store("Bearer second")
		if r.way == wrapConfig {
			// A transport has only the token that the request came with. The next try brings the new one.
			d.wait()
			r.setStatus(updateStatus, failing(d.message))
		}
		r.awaitMessage(d.message)
		if got := issuer.refusals.Load(); got > 3 {
			r.t.Errorf("The expired token was sent %d times", got)
		}
	})
}

func TestNothingIsSentAfterTheManagerHasStopped(t *testing.T) {
	eachCase(t, statusVerbs, setup{ways: []way{wrap}}, func(r *rig, verb statusVerb) {
		d := r.deferNoise(verb)
		r.stop()
		if got := r.sent(d.wait); got != 0 {
			r.t.Errorf("Sent %d writes after the manager had stopped", got)
		}
	})
}
