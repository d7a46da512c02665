package audit

import (
	"bytes"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

// A result is what became of a write request.
type result int

const (
	// unknown is a request that did not fail, and whose effect the log does not show.
	unknown result = iota
	changed
	unchanged
	// noise changed only what the status writer skips without having to learn it.
	noise
	// heartbeat is noise in which the time of a heartbeat is new.
	heartbeat
	// restamp changed only other times, or the order of a list. It would still be sent.
	restamp
	conflict
	failed
)

// A tally counts requests by their result.
type tally [failed + 1]int32

// An objectState is what the last successful write to an object showed of it.
type objectState struct {
	// body is the digest of the request, or 0.
	body jsontree.Digest
	// resourceVersion is that of the response or, if pending is set, of the request.
	resourceVersion string
	// pending is set for an update that was logged without its response.
	pending *pendingUpdate
	// content is zero if the whole object was not there to see.
	content diagnose.Fingerprint
	// trackedAs is the object's key in the tracker, if it is there.
	trackedAs *ledger.Key
}

// A pendingUpdate is counted as unknown until the object's next update shows what it did.
type pendingUpdate struct {
	writer *writer
	// ifStored is its result if it made a new version.
	ifStored result
}

var (
	leases = schema.GroupResource{Group: "coordination.k8s.io", Resource: "leases"}
	// undiagnosed resources are meant to change all the time, and make up much of a log.
	undiagnosed = map[schema.GroupResource]bool{leases: true, {Resource: "events"}: true, {Group: "events.k8s.io", Resource: "events"}: true}
)

// resultOf says what a successful write did. The server gives an object a new
// resourceVersion if, and only if, a write changes it.
func (a *Analyzer) resultOf(e *Event, o *object, s *share) result {
	before := o.state
	o.state = objectState{trackedAs: before.trackedAs}
	if len(e.RequestObject) > 0 {
		o.state.body = jsontree.HashBytes(e.RequestObject)
	}
	repeated := o.state.body != 0 && o.state.body == s.lastBody
	s.lastBody = o.state.body
	if len(e.RequestObject)+len(e.ResponseObject) == 0 {
		return unknown
	}
	if e.ObjectRef.Name == "" {
		return changed // A create with a generated name, or a deletecollection.
	}

	var requested string
	if e.Verb == "update" {
		requested = resourceVersionOf(e.RequestObject)
	}
	now := resourceVersionOf(e.ResponseObject)
	switch {
	case now == "" && requested == "":
		return resultWithoutVersion(e, before.body == o.state.body)
	case now == "":
		o.state.resourceVersion = requested
		a.followUpdate(e, o, s.writer, before)
		return unknown
	}

	o.state.resourceVersion = now
	comparable := before.resourceVersion != "" && before.pending == nil
	switch {
	case comparable && now == before.resourceVersion:
		o.state.content = before.content
		return unchanged
	case comparable && ledger.AtLeast(before.resourceVersion, now):
		// Requests that overlap are not always logged in the order in which they were stored.
		o.state = before
		return unknown
	}

	a.inspect(e, e.ResponseObject, repeated, &o.state)
	switch {
	case now == requested:
		return unchanged
	case !comparable && (e.Verb == "patch" || e.Verb == "update" && requested == ""):
		return unknown
	default:
		return compare(before.content, o.state.content)
	}
}

// followUpdate takes an update at the level Request. Its resourceVersion shows
// what the update before it did, which may be another client's: it succeeds with
// the same resourceVersion only if that one changed nothing.
func (a *Analyzer) followUpdate(e *Event, o *object, w *writer, before objectState) {
	switch previous := before.pending; {
	case previous == nil:
	case o.state.resourceVersion == before.resourceVersion:
		o.recount(previous.writer, unchanged)
	case ledger.AtLeast(before.resourceVersion, o.state.resourceVersion):
		o.state = before // This one was logged late.
		return
	default:
		o.recount(previous.writer, previous.ifStored)
	}
	if o.state.body == before.body {
		o.state.content = before.content
	} else {
		a.inspect(e, e.RequestObject, false, &o.state)
	}
	o.state.pending = &pendingUpdate{writer: w, ifStored: compare(before.content, o.state.content)}
}

// recount gives a result to one of w's requests for o that was counted as unknown.
func (o *object) recount(w *writer, r result) {
	for _, t := range []*tally{&w.tally, &o.shareOf(w).tally} {
		t[unknown]--
		t[r]++
	}
}

// resultWithoutVersion judges by the request alone. sameBody is set if it repeats
// the last write to the object.
func resultWithoutVersion(e *Event, sameBody bool) result {
	switch {
	case e.Verb != "update" && e.Verb != "patch":
		return changed
	case sameBody && bytes.HasPrefix(e.RequestObject, []byte("{")):
		// A JSON patch, which is a list, may add an element each time.
		return unchanged
	default:
		return unknown
	}
}

// inspect passes a new version to the tracker, and keeps its fingerprint in state.
func (a *Analyzer) inspect(e *Event, body []byte, repeated bool, state *objectState) {
	if subresource := e.ObjectRef.Subresource; subresource != "" && subresource != "status" || e.Verb == "delete" || undiagnosed[e.key().Resource] {
		return
	}
	object := objectOf(body)
	kind := schema.FromAPIVersionAndKind(jsontree.String(object, "apiVersion"), jsontree.String(object, "kind")).GroupKind()
	// A client may ask for a Table, or for metadata alone. Without its kind, a Secret would not be known as one.
	if kind.Group != e.ObjectRef.APIGroup || kind.Kind == "" {
		return
	}
	version := diagnose.Version{Kind: kind, Object: object, RepeatedRequest: repeated}
	if state.trackedAs == nil {
		key := version.Key()
		state.trackedAs = &key
	}
	state.content = diagnose.FingerprintOf(object)
	a.tracker.Observe(version)
}

func compare(before, after diagnose.Fingerprint) result {
	switch {
	case before == diagnose.Fingerprint{} || before.WithoutRestamps != after.WithoutRestamps:
		return changed
	case before.Normalized != after.Normalized:
		return restamp
	case before.Heartbeats != after.Heartbeats:
		return heartbeat
	default:
		return noise
	}
}
