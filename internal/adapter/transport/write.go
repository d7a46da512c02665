package transport

import (
	"cmp"
	"context"
	"net/http"

	"github.com/statusquo/statusquo/internal/adapter"
	"github.com/statusquo/statusquo/internal/engine"
)

// A write is an exchange that may change an object.
type write struct {
	*exchange
	request engine.Request
	// outgoing is the request to send. It is a copy, because its body may be replaced.
	outgoing *http.Request
	// stored is the copy that the engine was offered, and decoded is the same as an object.
	stored  storedCopy
	decoded engine.Object
}

// sendingKey finds the decision of a transport further up. Its options replace those of
// any transport beneath it, so even a write that it has not judged must be passed on.
type sendingKey struct{}

// write is the path of every write: describe it, let the engine decide, send it, record the result.
func (x *exchange) write() (*http.Response, error) {
	w := &write{exchange: x, request: x.describe(), outgoing: x.req.WithContext(x.ctx)}
	outer := w.request.Outer
	isDecided := outer != nil && (outer.Judged || x.ctx.Value(sendingKey{}) == outer)
	if isDecided && !w.request.DryRun {
		return x.send(x.req)
	}
	if w.request.Verb == engine.Create && w.request.Key.Name == "" {
		return w.create()
	}

	d, skip := w.decide()
	defer w.report(d) // By then the response has told the kind.
	if skip != nil {
		if w.outgoing.Body != nil {
			_ = w.outgoing.Body.Close() // A transport must, and nothing more is read from it.
		}
		return skip, nil
	}

	return w.sendAndRecord(d)
}

// sendAndRecord sends the write again, with shorter messages, if the server refuses its size.
func (w *write) sendAndRecord(d *engine.Decision) (*http.Response, error) {
	defer d.Record(engine.Response{}) // This counts only after a panic.
	ctx := context.WithValue(adapter.Sending(w.ctx, d), sendingKey{}, d)
	for {
		resp, err := w.send(w.outgoing.WithContext(ctx))
		again := false
		w.guard(func() {
			result := w.takeResponse(resp, err, d.Judged)
			if err == nil && d.Shorten(result.Err) {
				again = w.replaceBody(*d.Body)
			}
			if !again {
				d.Record(result)
			}
		})
		if !again {
			return resp, err
		}
		_ = resp.Body.Close() // The refusal has been read.
	}
}

// create records a new object once the response has told its name.
func (w *write) create() (*http.Response, error) {
	ctx := adapter.CountOnce(w.ctx)
	resp, err := w.send(w.req.WithContext(ctx))
	w.guard(func() {
		created := w.takeResponse(resp, err, false)
		effect := engine.EffectUnknown // A review, for one, is answered and not stored.
		if created.Err != nil {
			effect = engine.EffectFailed
		} else if created.Object != nil {
			effect = engine.EffectChanged
			w.request.Key.Name = created.Object.GetName()
			w.request.Outer = adapter.Outer(w.ctx, w.request.Key)
			w.Engine.PassThrough(w.ctx, &w.request).Record(created)
		}
		adapter.CountSent(ctx, &w.request, effect, engine.PassedThrough)
	})
	return resp, err
}

// decide returns the engine's decision, and the response if that is to skip.
func (w *write) decide() (d *engine.Decision, skip *http.Response) {
	w.guard(func() {
		if w.request.Verb == engine.Delete {
			d = w.decideDelete()
			return
		}
		if !w.readBody() {
			return
		}
		d = w.Engine.Decide(w.ctx, &w.request, w)
		if d.Outcome == engine.Skipped {
			skip = w.respondWith(d.Answer) //nolint:bodyclose // The caller of RoundTrip closes it.
		} else if d.Body != nil {
			w.replaceBody(*d.Body)
		}
	})
	lacksAnswer := d != nil && d.Outcome == engine.Skipped && skip == nil
	if lacksAnswer {
		d = nil
		w.request.Outer = nil // The skip has ended the outer entry in the ledger.
	}
	if d == nil {
		d = w.Engine.PassThrough(w.ctx, &w.request)
	}
	return d, skip
}

func (w *write) report(d *engine.Decision) {
	fillTrace(w.ctx, d)
	w.guard(func() {
		w.keepWithinBudget() // The ledger may have grown.
		w.request.GVK.Kind = cmp.Or(w.request.GVK.Kind, w.store.kindOf(w.target.Resource))
		w.Reporter.Report(w.ctx, &w.request, d)
	})
}
