package audit

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/diagnose/auditlog"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// A request is what is kept of a write's Event until the log has been sorted. Its
// fields are exported for package gob.
type request struct {
	// ID and Received are the same for all stages of a request. A client may choose
	// the ID and use it twice, so it takes both.
	ID       string
	Received int64
	// Logged is the time of the Event. Both times are in microseconds since 1970.
	Logged int64

	Writer    writerKey
	Namespace string
	Name      string
	// Manager is the field manager that the server records for the request.
	Manager string

	IsLastStage bool
	Code        int
	BodyLeftOut bool
	// Sent is the digest of the request's body, or 0.
	Sent jsontree.Digest
	// Patch says what sort of patch was sent.
	Patch patchSort
	// SentVersion and StoredVersion are the resourceVersions in an update's body, and in the response.
	SentVersion, StoredVersion string
	// Object is where the response lies among the bodies or, if there is none, an update's body.
	Object extent
}

// An extent is a stretch of a [spill.Buffer].
type extent struct{ Offset, Length int64 }

// A writerKey is one client's use of one verb on one resource.
type writerKey struct {
	User, ImpersonatedUser, UserAgent string
	Verb                              string
	DryRun                            bool
	Resource                          schema.GroupResource
	Subresource                       string
}

var (
	writeVerbs = []string{"create", "update", "patch", "delete", "deletecollection"}
	// A request to one of these is logged as a create, but stores nothing.
	reviewGroups       = []string{"authentication.k8s.io", "authorization.k8s.io"}
	actionSubresources = []string{"attach", "exec", "portforward", "proxy", "token"}
)

func isWrite(e *auditlog.Event) bool {
	ref := e.ObjectRef
	storesNothing := slices.Contains(reviewGroups, ref.APIGroup) || slices.Contains(actionSubresources, ref.Subresource)
	return slices.Contains(writeVerbs, e.Verb) && ref.Resource != "" && !storesNothing
}

func resourceOf(e *auditlog.Event) schema.GroupResource {
	return schema.GroupResource{Group: e.ObjectRef.APIGroup, Resource: e.ObjectRef.Resource}
}

// newRequest returns all but the Object of a write's request.
func newRequest(e *auditlog.Event) *request {
	_, rawQuery, _ := strings.Cut(e.RequestURI, "?")
	query, _ := url.ParseQuery(rawQuery) // It returns what it could read.
	product, _, _ := strings.Cut(e.UserAgent, "/")
	r := &request{
		ID:       e.AuditID,
		Received: e.RequestReceivedTimestamp.UnixMicro(),
		Logged:   e.Time().UnixMicro(),
		Writer: writerKey{
			User:             e.User.Username,
			ImpersonatedUser: e.ImpersonatedUser.Username,
			UserAgent:        e.UserAgent,
			Verb:             e.Verb,
			DryRun:           query.Has("dryRun"),
			Resource:         resourceOf(e),
			Subresource:      e.ObjectRef.Subresource,
		},
		Namespace:     e.ObjectRef.Namespace,
		Name:          e.ObjectRef.Name,
		Manager:       strings.Clone(cmp.Or(query.Get("fieldManager"), product)),
		IsLastStage:   e.IsLastStage(),
		Code:          int(e.ResponseStatus.Code),
		BodyLeftOut:   e.BodyLeftOut,
		StoredVersion: resourceVersionOf(e.ResponseObject),
	}
	if r.Writer.Resource == namespaces {
		// The log puts a Namespace in itself, except when it is created.
		r.Namespace = ""
	}
	if e.RequestObject == nil {
		return r
	}
	r.Sent = jsontree.HashBytes(e.RequestObject)
	switch e.Verb {
	case "update":
		r.SentVersion = resourceVersionOf(e.RequestObject)
	case "patch":
		r.Patch = sortOfPatch(e.RequestObject)
	}
	return r
}

// resourceVersionOf returns that of the object in a body, or "".
func resourceVersionOf(body []byte) string {
	var object struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
	}
	if body == nil || auditlog.Unmarshal(body, &object) != nil {
		return ""
	}
	return object.Metadata.ResourceVersion
}

func (r *request) time() time.Time { return time.UnixMicro(r.Logged) }

// size estimates the memory that r takes.
func (r *request) size() int {
	const fixed = 400
	w := r.Writer
	return fixed + len(r.ID) + len(r.Namespace) + len(r.Name) + len(r.Manager) + len(w.User) + len(w.ImpersonatedUser) + len(w.UserAgent)
}

// detail ranks the Events of one request by how much they show.
func (r *request) detail() int {
	detail := 0
	for _, shows := range []bool{r.IsLastStage, r.StoredVersion != "", r.Sent != 0, !r.BodyLeftOut} {
		detail *= 2
		if shows {
			detail++
		}
	}
	return detail
}

func compareIdentities(a, b *request) int {
	return cmp.Or(strings.Compare(a.ID, b.ID), cmp.Compare(a.Received, b.Received))
}

// byIdentity brings together the stages and the copies of a request. The one that shows most comes first.
func byIdentity(a, b *request) int {
	if order := compareIdentities(a, b); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(b.detail(), a.detail()), cmp.Compare(a.Logged, b.Logged))
}

func compareObjects(a, b *request) int {
	return cmp.Or(
		strings.Compare(a.Writer.Resource.Resource, b.Writer.Resource.Resource),
		strings.Compare(a.Writer.Resource.Group, b.Writer.Resource.Group),
		strings.Compare(a.Namespace, b.Namespace),
		strings.Compare(a.Name, b.Name),
	)
}

// byObject brings together the requests for an object, oldest first. An export may
// have rounded the times, and then the resourceVersions decide.
func byObject(a, b *request) int {
	if order := cmp.Or(compareObjects(a, b), cmp.Compare(a.Logged, b.Logged)); order != 0 {
		return order
	}
	return cmp.Or(
		compareVersions(a.StoredVersion, b.StoredVersion),
		compareVersions(a.SentVersion, b.SentVersion),
		cmp.Compare(a.Received, b.Received),
		strings.Compare(a.ID, b.ID),
	)
}

// compareVersions orders resourceVersions as the numbers that they are.
func compareVersions(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}
