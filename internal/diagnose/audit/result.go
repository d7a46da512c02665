package audit

import (
	"slices"

	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/noise"
)

// A result is what became of a write request.
type result int

const (
	// unknown is a request that did not fail, and whose effect the log does not show.
	unknown result = iota
	changed
	unchanged
	// deferrable changed only noise, of a sort and at a pace that the library defers.
	deferrable
	// heartbeat changed other noise, among it the time of a heartbeat.
	heartbeat
	// otherNoise changed only noise, and would still be sent.
	otherNoise
	conflict
	// absent is a delete of an object that is not there.
	absent
	failed
)

// A tally counts requests by their result.
type tally [failed + 1]int32

func (t tally) total() int {
	total := 0
	for _, n := range t {
		total += int(n)
	}
	return total
}

func (t *tally) add(other tally) {
	for result, n := range other {
		t[result] += n
	}
}

// judge says what a write did, and updates o.state. content is the whole object in
// the request's Object, or nil. The server gives an object a new resourceVersion if,
// and only if, a write changes it and it stays.
func (o *object) judge(w write, content jsontree.Object) result {
	before := o.state
	o.state = state{sent: w.Sent}
	hasBody := w.Sent != 0 || w.StoredVersion != "" || w.Object.Length > 0
	switch {
	case !hasBody:
		return unknown
	case w.Name == "":
		return changed // It is a create with a generated name, or a deletecollection.
	case isGone(w, content):
		return changed
	case w.StoredVersion != "":
		return o.judgeByResponse(w, content, before)
	case w.SentVersion != "":
		o.followUpdate(w, content, before)
		return unknown
	case w.Writer.Verb != "update" && w.Writer.Verb != "patch":
		return changed
	case w.Sent == before.sent && w.Patch != mayAct:
		return unchanged
	default:
		return unknown
	}
}

// isGone reports whether a write removed its object, as one does that takes off the
// last finalizer. The response then has the old resourceVersion.
func isGone(w write, content jsontree.Object) bool {
	metadata := jsontree.Child(content, "metadata")
	if metadata["deletionTimestamp"] == nil {
		return w.Writer.Verb == "delete"
	}
	return jsontree.IsZero(metadata["finalizers"]) && jsontree.IsZero(metadata["deletionGracePeriodSeconds"])
}

func (o *object) judgeByResponse(w write, content jsontree.Object, before state) result {
	o.state.version = w.StoredVersion
	isComparable := before.version != "" && before.pending == nil
	if isComparable && ledger.AtLeast(before.version, w.StoredVersion) {
		o.state = before
		// A request may be logged too late even for a reorder to put it in its place.
		wasLoggedLate := w.StoredVersion != before.version
		if wasLoggedLate || isDryRunOf(before.content, content) {
			return unknown
		}
		o.state.sent = w.Sent
		return unchanged
	}

	o.state.content = content
	if w.StoredVersion == w.SentVersion {
		o.track(content, nil)
		return unchanged
	}
	if w.Writer.Verb != "delete" {
		o.track(content, w.describe())
	}
	mayBeNoOp := w.Writer.Verb != "create" && w.SentVersion == ""
	if mayBeNoOp && !isComparable {
		return unknown
	}
	return o.compare(w, before)
}

// isDryRunOf reports whether a response with the stored resourceVersion differs from
// what is stored. GKE's log does not say which requests are dry runs.
func isDryRunOf(stored, response jsontree.Object) bool {
	if stored == nil || response == nil || stored["apiVersion"] != response["apiVersion"] {
		return false
	}
	return !jsontree.Equal(jsontree.Strip(stored, "managedFields"), jsontree.Strip(response, "managedFields"))
}

// followUpdate takes an update at the level Request. Its resourceVersion shows
// what the update before it did, which may be another client's: it succeeds with
// the same resourceVersion only if that one changed nothing.
func (o *object) followUpdate(w write, content jsontree.Object, before state) {
	if earlier := before.pending; earlier != nil {
		outcome := earlier.ifStored
		if w.SentVersion == before.version {
			outcome = unchanged
		} else if ledger.AtLeast(before.version, w.SentVersion) {
			o.state = before // This one was logged late.
			return
		}
		o.shares[earlier.writer].tally[unknown]--
		o.record(earlier.write, outcome)
	}
	o.state.version = w.SentVersion
	o.state.content = content
	o.track(content, w.describe())
	o.state.pending = &pendingUpdate{write: w, ifStored: o.compare(w, before)}
}

// compare tells a change from noise, for a write that led from before to o.state.
func (o *object) compare(w write, before state) result {
	if before.content == nil || o.state.content == nil {
		return changed
	}
	differences, news := new(noise.Rules).CompareAnywhere(
		diagnose.WithoutServerMetadata(before.content), diagnose.WithoutServerMetadata(o.state.content), w.time(), before.version)
	if len(news) > 0 || slices.ContainsFunc(differences, isInSpec) {
		return changed
	}
	o.state.noisyWrites = before.noisyWrites + 1

	isSent := func(d noise.Difference) bool { return !diagnose.IsDeferred(d.Class, o.state.noisyWrites, w.pause()) }
	switch {
	case w.Writer.Subresource == "status" && !slices.ContainsFunc(differences, isSent):
		return deferrable
	case slices.ContainsFunc(differences, isHeartbeat):
		return heartbeat
	default:
		return otherNoise
	}
}

// isInSpec reports whether a difference lies where a new time or order may be an instruction.
func isInSpec(d noise.Difference) bool {
	return d.Path[0].Name != "status" && d.Path[0].Name != "metadata"
}

func isHeartbeat(d noise.Difference) bool { return noise.IsHeartbeat(d.Path[len(d.Path)-1].Name) }
