package audit

import (
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

var (
	namespaces = schema.GroupResource{Resource: "namespaces"}
	leases     = schema.GroupResource{Group: "coordination.k8s.io", Resource: "leases"}
	// undiagnosed resources are meant to change all the time, and make up much of a log.
	undiagnosed = map[schema.GroupResource]bool{leases: true, {Resource: "events"}: true, {Group: "events.k8s.io", Resource: "events"}: true}
)

// holdsDiagnosedObject reports whether the bodies of w's requests are worth a look.
func holdsDiagnosedObject(w writerKey) bool {
	isWholeObject := w.Subresource == "" || w.Subresource == "status"
	return isWholeObject && !w.DryRun && w.Verb != "deletecollection" && !undiagnosed[w.Resource]
}

// An object judges the requests for one object, oldest first.
type object struct {
	// first is the first request, which names the object.
	first  *request
	shares map[*writer]*share
	state  state

	tracker *diagnose.Tracker
	// trackedAs is the object's key in the tracker, once it is there.
	trackedAs *ledger.Key
}

// A state is what the last successful write showed of an object.
type state struct {
	// sent is the digest of the request's body, or 0.
	sent jsontree.Digest
	// version is the resourceVersion of the response or, if pending is set, of the request.
	version string
	// content is nil if the whole object was not there to see.
	content jsontree.Object
	// pending is set for an update that was logged without its response.
	pending *pendingUpdate
	// noisyWrites counts the changes in a row that were only noise.
	noisyWrites int
}

// A pendingUpdate is counted as unknown until the object's next update shows what it did.
type pendingUpdate struct {
	write
	// ifStored is its result if it made a new version.
	ifStored result
}

// A share is what one writer did to one object.
type share struct {
	tally
	// last is the writer's last successful request, or nil.
	last *request
}

// A write is a successful request, beside the one that its writer made before.
type write struct {
	*request
	writer *writer
	// previous is nil for the writer's first.
	previous *request
}

// repeats reports whether the writer sent the same body the last time.
func (w write) repeats() bool { return w.previous != nil && w.Sent != 0 && w.Sent == w.previous.Sent }

// pause returns the time since the writer's last request, or 0 for its first.
func (w write) pause() time.Duration {
	if w.previous == nil {
		return 0
	}
	return w.time().Sub(w.previous.time())
}

func (w write) describe() *diagnose.Write {
	return &diagnose.Write{
		Time:      w.time(),
		Manager:   w.Manager,
		UserAgent: w.Writer.UserAgent,
		ToStatus:  w.Writer.Subresource == "status",
		// A repeat that may change the object by itself is no sign of a webhook.
		Repeats: w.repeats() && w.SentVersion == "" && w.Patch != mayAct,
	}
}

func newObject(first *request, tracker *diagnose.Tracker) *object {
	return &object{first: first, shares: map[*writer]*share{}, tracker: tracker}
}

// count takes the next request. body is its Object, or nil.
func (o *object) count(r *request, by *writer, body jsontree.Object) {
	s := o.shares[by]
	if s == nil {
		s = &share{}
		o.shares[by] = s
	}
	switch {
	case r.Code == http.StatusConflict:
		s.tally[conflict]++
	case r.Code == http.StatusNotFound && r.Writer.Verb == "delete":
		s.tally[absent]++
		by.addError(r.Code)
	case r.Code >= http.StatusBadRequest:
		s.tally[failed]++
		by.addError(r.Code)
	case !r.IsLastStage || r.Writer.DryRun:
		s.tally[unknown]++
	default:
		w := write{request: r, writer: by, previous: s.last}
		s.last = r
		o.record(w, o.judge(w, o.wholeObject(body)))
	}
}

func (o *object) record(w write, r result) {
	o.shares[w.writer].tally[r]++
	if isSkippable(w, r) {
		w.writer.addSkippable(w.pause())
	}
}

// wholeObject returns body, or nil if that is a Status, a Table or metadata alone.
// Without its kind, a Secret would not be known as one.
func (o *object) wholeObject(body jsontree.Object) jsontree.Object {
	kind := kindOf(body)
	if kind.Kind == "" || kind == (schema.GroupKind{Kind: "Status"}) || kind.Group != o.first.Writer.Resource.Group {
		return nil
	}
	delete(body, "@type") // GKE adds it.
	return body
}

func kindOf(body jsontree.Object) schema.GroupKind {
	return schema.FromAPIVersionAndKind(jsontree.String(body, "apiVersion"), jsontree.String(body, "kind")).GroupKind()
}

// track passes a new version to the tracker. by is the write that made it, or nil if that is not known.
func (o *object) track(content jsontree.Object, by *diagnose.Write) {
	if content == nil {
		return
	}
	version := diagnose.Version{Kind: kindOf(content), Object: content, Write: by}
	key := version.Key()
	if o.trackedAs != nil && *o.trackedAs != key {
		o.tracker.Finish(*o.trackedAs) // The bodies do not name the object that the requests name.
	}
	o.trackedAs = &key
	o.tracker.Observe(version)
}

// finish hands on the results, after the last request.
func (o *object) finish(writers *ranking) {
	for w, s := range o.shares {
		writers.add(w, objectTally{namespace: o.first.Namespace, name: o.first.Name, tally: s.tally})
	}
	writers.makeRoom()
	if o.trackedAs != nil {
		o.tracker.Finish(*o.trackedAs)
	}
}
