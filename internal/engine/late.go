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
	"github.com/statusquo/statusquo/internal/patch"
)

// A LateSender sends a deferred write with its caller's verb, options and identity. It
// holds none of the caller's objects.
type LateSender interface {
	// Copy returns the adapter's newest copy of the object, if it has one without a request.
	Copy(ctx context.Context) Copy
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
	status := change.status()
	// The caller gets its own values, as it would from the server.
	answer, answerErr := stored.withStatus(status)
	body, bodyErr := req.Patch.Encode()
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
		reorders:     slices.ContainsFunc(d.Noise, mayReorder),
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
	ctx, cancel := context.WithTimeout(l.ctx, lateTimeout)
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
	current := l.sender.Copy(ctx)
	if current.Object == nil && objectIsMissing {
		return false
	}
	body, ok := l.guardedBody(current)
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
func (l *lateRequest) guardedBody(current Copy) (patch.Patch, bool) {
	body, err := patch.Parse(l.request.Patch.Type, l.body)
	if err != nil {
		return body, false
	}
	body = body.WithResourceVersion(l.judgedBy.ResourceVersion)
	stored := snapshotOf(current.Object, l.request.GVK)
	isComparable := stored != nil && stored.form() == l.content.Form
	if !isComparable || ledger.AtLeast(l.judgedBy.ResourceVersion, stored.version) {
		return body, true // Nothing newer is known, and the server checks the guard.
	}
	statusIsAsItWas := stored.content().Status == l.content.Status && stored.statusOwners() == l.statusOwners
	if stored.GetUID() != l.judgedBy.UID || !statusIsAsItWas {
		return body, false
	}
	// Built-in kinds take metadata through status, so the request's own could undo the change.
	if l.request.Verb == Update {
		body.Fields = jsontree.With(body.Fields, "metadata", stored.tree["metadata"])
	}
	body = body.WithResourceVersion(stored.version)
	return body, !builtin.Is(l.request.GVK) || keepsMetadata(body, stored)
}

// keepsMetadata reports whether body leaves the metadata of stored as it is.
func keepsMetadata(body patch.Patch, stored *snapshot) bool {
	if body.Type == types.ApplyPatchType {
		body.Type = types.MergePatchType // That sets the same labels and annotations.
	}
	result, err := body.ApplyTo(stored.tree, stored.gvk)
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
