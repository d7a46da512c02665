// Package audit ranks the writers in an API server's audit log. A watch cannot
// see a request that changes nothing, but the log has every one.
//
// A [Log] reads one file, [Merge] puts several in order, and an [Analyzer] counts
// their events in bounded memory. No error and no result quotes a body, a URL or
// an error message from the log, since any of them may hold a Secret's values.
package audit

import (
	"net/url"
	"slices"
	"strings"
	"time"

	jsoniter "github.com/json-iterator/go"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

// decoder is the library with which the Kubernetes modules parse managedFields.
// Decoding is most of the work on a large log, and encoding/json is slower than
// jq: see BenchmarkAuditLog in cmd/kubectl-churn.
var decoder = jsoniter.Config{CaseSensitive: true}.Froze()

// An Event is the part of an audit.k8s.io/v1 Event that is read here. The whole
// type is in k8s.io/apiserver, which users of this module should not have to download.
type Event struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	AuditID    string `json:"auditID"`
	Stage      string `json:"stage"`
	RequestURI string `json:"requestURI"`
	Verb       string `json:"verb"`

	User             userInfo `json:"user"`
	ImpersonatedUser userInfo `json:"impersonatedUser"`
	UserAgent        string   `json:"userAgent"`

	ObjectRef struct {
		APIGroup    string `json:"apiGroup"`
		Resource    string `json:"resource"`
		Subresource string `json:"subresource"`
		Namespace   string `json:"namespace"`
		Name        string `json:"name"`
	} `json:"objectRef"`
	ResponseStatus struct {
		Code int `json:"code"`
	} `json:"responseStatus"`
	RequestObject  jsoniter.RawMessage `json:"requestObject"`
	ResponseObject jsoniter.RawMessage `json:"responseObject"`

	RequestReceivedTimestamp time.Time `json:"requestReceivedTimestamp"`
	StageTimestamp           time.Time `json:"stageTimestamp"`

	// followsGap is set for the first event of a file, if no other file covers the time before it.
	followsGap bool
}

type userInfo struct {
	Username string `json:"username"`
}

func (e *Event) isAuditEvent() bool {
	return e.Kind == "Event" && strings.HasPrefix(e.APIVersion, "audit.k8s.io/")
}

// time returns when the event was logged.
func (e *Event) time() time.Time {
	if e.StageTimestamp.IsZero() {
		return e.RequestReceivedTimestamp
	}
	return e.StageTimestamp
}

// isLastStage reports whether no further event of the request will follow.
func (e *Event) isLastStage() bool { return e.Stage == "ResponseComplete" || e.Stage == "Panic" }

// requestID is the same for all stages of a request. A client may choose the
// auditID, and use it twice, so the time is part of it.
func (e *Event) requestID() jsontree.Digest {
	return jsontree.HashString(e.AuditID).Then(jsontree.Digest(e.RequestReceivedTimestamp.UnixNano()))
}

var (
	writeVerbs = []string{"create", "update", "patch", "delete", "deletecollection"}
	// A request to one of these is logged as a create, but stores nothing.
	reviewGroups       = []string{"authentication.k8s.io", "authorization.k8s.io"}
	actionSubresources = []string{"attach", "exec", "portforward", "proxy", "token"}
)

func (e *Event) isWrite() bool {
	return slices.Contains(writeVerbs, e.Verb) && e.ObjectRef.Resource != "" &&
		!slices.Contains(reviewGroups, e.ObjectRef.APIGroup) && !slices.Contains(actionSubresources, e.ObjectRef.Subresource)
}

func (e *Event) isDryRun() bool {
	_, rawQuery, _ := strings.Cut(e.RequestURI, "?")
	query, _ := url.ParseQuery(rawQuery) // It returns what it could read.
	return query.Has("dryRun")
}

func (e *Event) key() ledger.Key {
	ref := e.ObjectRef
	key := ledger.Key{Resource: schema.GroupResource{Group: ref.APIGroup, Resource: ref.Resource}, Namespace: ref.Namespace, Name: ref.Name}
	if key.Resource == (schema.GroupResource{Resource: "namespaces"}) {
		// The log puts a Namespace in itself, except when it is created.
		key.Namespace = ""
	}
	return key
}

// resourceVersionOf returns that of the object in a body, or "". It reads no further,
// since most of a body comes after it.
func resourceVersionOf(body []byte) string {
	iterator := decoder.BorrowIterator(body)
	defer decoder.ReturnIterator(iterator)
	if enterField(iterator, "metadata") && enterField(iterator, "resourceVersion") {
		return iterator.ReadString()
	}
	return ""
}

// enterField moves from the start of an object to the value of one of its fields, if it has that.
func enterField(iterator *jsoniter.Iterator, name string) (found bool) {
	if iterator.WhatIsNext() != jsoniter.ObjectValue {
		return false
	}
	iterator.ReadObjectCB(func(iterator *jsoniter.Iterator, field string) bool {
		if found = field == name; !found {
			iterator.Skip()
		}
		return !found
	})
	return found
}

// objectOf returns the object in a body, or nil.
func objectOf(body []byte) jsontree.Object {
	iterator := decoder.BorrowIterator(body)
	defer decoder.ReturnIterator(iterator)
	object, _ := iterator.Read().(jsontree.Object)
	return object
}
