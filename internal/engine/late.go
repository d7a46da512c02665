package engine

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/builtin"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/noise"
	"github.com/statusquo/statusquo/internal/ownership"
	"github.com/statusquo/statusquo/internal/patch"
)

// A LateSender sends a deferred write with its caller's verb, options and identity. It
// holds none of the caller's objects.
type LateSender interface {
	// Copy returns the adapter's newest copy of the object that req names, if it need not ask the server for it.
	Copy(ctx context.Context, req *Request) Copy
	// Send sends [Decision.Body], and then records and reports d as it would any other.
	Send(ctx context.Context, d *Decision)
	// Guard runs part, and counts a panic in it. There is no caller to take one.
	Guard(ctx context.Context, part func())
}

const (
	// lateTimeout bounds a late write, for which the controller's own writes may be waiting.
	lateTimeout = 30 * time.Second
	// lateOverhead is for a lateRequest, its timer, its sender and its context.
	lateOverhead = 2048
)

// A lateRequest is a deferred write. The ledger decides when to send it, and does so from one
// goroutine at a time. This type decides what is sent then, and its [LateSender] knows how.
type lateRequest struct {
	engine *Engine
	sender LateSender
	// ctx has the values of the caller's context.
	ctx context.Context
	// request has no body. That is kept as JSON, which takes far less memory than a tree.
	request Request
	body    []byte
	// wanted is the status that it asks for, as JSON in an object. It is nil for an update, whose body has that.
	wanted []byte
	// reorders is set if it may move the elements of a list.
	reorders bool

	// judgedBy is the copy that it was judged against, and the rest is about that copy.
	judgedBy     ledger.Object
	content      ledger.Content
	statusOwners jsontree.Digest
	watched      bool

	// refusedGuard is the last guard that ended in a Conflict.
	refusedGuard string
}

// deferWrite adds the request to keep, and the answer for the caller, to the proof that a write
// differs only in noise. If either cannot be made, the write is sent.
func (d *Decision) deferWrite(ctx context.Context, source Source, stored *storedObject, change statusChange, p proof) proof {
	req := d.Request
	kept := req.Patch
	status := change.status()
	reorders := slices.ContainsFunc(d.Noise, mayReorder)
	if earlier := d.ownLateWrite(); earlier != nil && !d.overwrites(requestOf(earlier)) {
		// One request is kept for a writer, so it must hold the values of both.
		var ok bool
		if kept, ok = req.joinedWith(requestOf(earlier)); !ok {
			return mustSend(Changed)
		}
		status = jsontree.Merge(stored.tree, kept.Fields)["status"]
		reorders = reorders || requestOf(earlier).reorders
	}
	// The caller gets its own values, as it would from the server.
	answer, answerErr := stored.withStatus(status)
	body, bodyErr := kept.Encode()
	var wanted []byte
	var wantedErr error
	if req.Verb != Update {
		wanted, wantedErr = json.Marshal(jsontree.Object{"status": status})
	}
	if d.engine.isStopped() || errors.Join(answerErr, bodyErr, wantedErr) != nil {
		return mustSend(Changed)
	}

	late := &lateRequest{
		engine:       d.engine,
		sender:       source.Detach(),
		ctx:          ledger.Late(context.WithoutCancel(ctx)),
		request:      *req,
		body:         body,
		wanted:       wanted,
		reorders:     reorders,
		judgedBy:     req.copyOf(stored),
		content:      d.offered.content(),
		statusOwners: d.offered.statusOwners(),
		watched:      stored.watched,
	}
	late.request.Object = nil
	late.request.Outer = nil
	late.request.Patch = patch.Patch{Type: req.Patch.Type}

	p.answer = answer
	p.skip.Status.Late = &ledger.LateWrite{
		Request: late,
		Status:  late.content.Status,
		Values:  change.values(),
		Size:    lateOverhead + cap(body) + cap(wanted),
	}
	return p
}

// joinedWith returns one patch for the late write of the same sender and for r. Only merge patches can be joined.
func (r *Request) joinedWith(late *lateRequest) (patch.Patch, bool) {
	earlier, err := patch.Parse(late.request.Patch.Type, late.body)
	if err != nil || r.Patch.Type != types.MergePatchType || late.request.keyFor(0) != r.keyFor(0) {
		return patch.Patch{}, false
	}
	return r.Patch.After(earlier)
}

// mayReorder is true for any named path, which may be that of a list.
func mayReorder(d noise.Difference) bool { return d.Shape == noise.Order || d.Shape == noise.NamedPath }

// IsStopped implements [ledger.LateRequest].
func (l *lateRequest) IsStopped() bool { return l.engine.isStopped() }

// Send implements [ledger.LateRequest]. The request has the values of its own caller's
// context. It is cancelled with waiting, the context of a write that waits for it.
func (l *lateRequest) Send(waiting context.Context, w *ledger.Write, objectIsMissing bool) (again bool) {
	defer w.Abandon()
	if l.IsStopped() {
		return false
	}
	ctx := l.ctx
	if pass := ledger.ReconcileOf(waiting); pass.ID != 0 {
		// A write of that pass sends it early. To the brake its event is then the pass's echo.
		ctx = ledger.WithReconcile(ctx, pass)
	}
	ctx, cancel := context.WithTimeout(ctx, lateTimeout)
	defer cancel()
	go func() {
		select {
		case <-l.engine.Stopped:
		case <-waiting.Done():
		case <-ctx.Done():
		}
		cancel()
	}()

	l.sender.Guard(ctx, func() { again = l.attempt(ctx, w, objectIsMissing) })
	return again
}

// attempt sends the request once, if status is as it was, and reports whether to try again.
func (l *lateRequest) attempt(ctx context.Context, w *ledger.Write, objectIsMissing bool) (again bool) {
	current := l.sender.Copy(ctx, &l.request)
	if current.Object == nil && objectIsMissing {
		return false
	}
	guard := l.judgedBy.ResourceVersion
	if l.request.Verb == Apply {
		// The late write of another manager is no reason to give up, since each applies its own fields.
		guard = w.Renewed(l.judgedBy.UID, guard)
	}
	body, ok := l.guardedBody(guard, current)
	if !ok {
		return false
	}
	if body.ResourceVersion() == l.refusedGuard {
		// The watch has yet to show what changed, which may be something outside status.
		return true
	}

	req := l.request
	d := l.engine.newDecision(&req)
	d.Reason = Late
	d.Judged = true
	d.write = w
	d.replaceBody(body)
	defer d.Record(Response{}) // This counts only if the sender has not recorded it.
	d.start(ctx)
	l.sender.Send(ctx, d)
	if apierrors.IsConflict(d.err) {
		l.refusedGuard = body.ResourceVersion()
		return l.watched
	}
	return isTransient(d.err)
}

// guardedBody returns the body with a resourceVersion at which status is as it was
// when the write was deferred. It returns false if the copy shows that there is none.
func (l *lateRequest) guardedBody(guard string, current Copy) (patch.Patch, bool) {
	body, err := patch.Parse(l.request.Patch.Type, l.body)
	if err != nil {
		return body, false
	}
	body = body.WithResourceVersion(guard)
	stored := snapshotOf(current.Object, l.request.GVK)
	isComparable := stored != nil && stored.form() == l.content.Form
	if !isComparable || ledger.AtLeast(guard, stored.version) {
		return body, true // Nothing newer is known, and the server checks the guard.
	}
	statusIsAsItWas := stored.content().Status == l.content.Status && stored.statusOwners() == l.statusOwners
	if stored.GetUID() != l.judgedBy.UID || !statusIsAsItWas {
		return body, false
	}
	if l.request.Verb == Update {
		if !current.Verbatim && l.mayMissChangeIn(stored) {
			return body, false
		}
		// Built-in kinds take metadata through status, so the request's own could undo the change.
		body.Fields = jsontree.With(body.Fields, "metadata", stored.tree["metadata"])
	}
	body = body.WithResourceVersion(stored.version)
	return body, !builtin.Is(l.request.GVK) || keepsMetadata(body, stored)
}

// mayMissChangeIn reports whether someone may have set a field that the cache or the Go type
// drops from stored. An update that is made from that copy would delete the field.
func (l *lateRequest) mayMissChangeIn(stored *snapshot) bool {
	if !HasManagedFields(stored.Object) {
		return stored.content().Rest == l.content.Rest // The version has moved, and nothing shows why.
	}
	takesMetadata := builtin.Is(l.request.GVK)
	return takesMetadata && ownership.LacksMetadata(stored.managedFields(), stored.apiVersion(), stored.tree)
}

// keepsMetadata reports whether body leaves the metadata of stored as it is.
func keepsMetadata(body patch.Patch, stored *snapshot) bool {
	result, err := body.Approximation().ApplyTo(stored.tree, stored.gvk)
	return err == nil && jsontree.Equal(writable(result)["metadata"], writable(stored.tree)["metadata"])
}

// isTransient reports whether a request that ended in err may succeed later.
func isTransient(err error) bool {
	var refusal apierrors.APIStatus
	if !errors.As(err, &refusal) {
		return err != nil
	}
	const firstServerError = 500
	// After a 401, the client may have a new token by the next try.
	return apierrors.IsUnauthorized(err) || apierrors.IsTooManyRequests(err) || refusal.Status().Code >= firstServerError
}
