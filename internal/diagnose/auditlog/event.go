package auditlog

import (
	"encoding/json"
	"errors"
	"time"
)

// An Event is the part of an audit.k8s.io/v1 Event that is read here. The whole
// type is in k8s.io/apiserver, which users of this module should not have to download.
type Event struct {
	AuditID    string `json:"auditID"`
	Stage      string `json:"stage"`
	RequestURI string `json:"requestURI"`
	Verb       string `json:"verb"`

	User             User   `json:"user"`
	ImpersonatedUser User   `json:"impersonatedUser"`
	UserAgent        string `json:"userAgent"`

	ObjectRef      ObjectRef `json:"objectRef"`
	ResponseStatus Status    `json:"responseStatus"`
	// The bodies are JSON objects or arrays, or else nil.
	RequestObject  json.RawMessage `json:"requestObject"`
	ResponseObject json.RawMessage `json:"responseObject"`

	RequestReceivedTimestamp Timestamp `json:"requestReceivedTimestamp"`
	StageTimestamp           Timestamp `json:"stageTimestamp"`

	Annotations annotations `json:"annotations"`
	// BodyLeftOut is set if the policy asked for a body, but the server or the
	// vendor dropped it for its size.
	BodyLeftOut bool `json:"-"`
}

// A User is who sent a request.
type User struct {
	Username string `json:"username"`
}

// An ObjectRef is what a request was for.
type ObjectRef struct {
	APIGroup    string `json:"apiGroup"`
	Resource    string `json:"resource"`
	Subresource string `json:"subresource"`
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
}

// A Status is how the server answered.
type Status struct {
	// Code is the HTTP status, or 0 if there is no response yet.
	Code Code `json:"code"`
}

type annotations struct {
	Truncated string `json:"audit.k8s.io/truncated"`
}

// IsLastStage reports whether no further Event of the request will follow.
func (e *Event) IsLastStage() bool {
	return e.Stage != "RequestReceived" && e.Stage != "ResponseStarted"
}

// Time returns when the Event was logged.
func (e *Event) Time() time.Time {
	if e.StageTimestamp.IsZero() {
		return e.RequestReceivedTimestamp.Time
	}
	return e.StageTimestamp.Time
}

// A decoder turns a record into an Event. It returns [errOtherService] for a sound
// record that is none of Kubernetes'.
type decoder func(record []byte) (*Event, error)

var errOtherService = errors.New("the record is not from a Kubernetes API server")

// decoders holds, by the key that marks a sort of record, its decoder.
var decoders = map[string]decoder{
	"auditID":      decodeEvent,
	"AuditId":      decodeCells,
	"protoPayload": decodeGKE,
}

// decodeEvent also takes an Event that has been through a table, whose cells hold objects as strings.
func decodeEvent(record []byte) (*Event, error) {
	if e, err := unmarshalEvent(record); err == nil {
		return e, nil
	}
	return decodeCells(record)
}

func unmarshalEvent(record []byte) (*Event, error) {
	var e Event
	return &e, Unmarshal(record, &e)
}

// dropPlaceholders removes bodies that are no objects or arrays. Azure puts a text
// in the place of one that is too large.
func (e *Event) dropPlaceholders() {
	e.BodyLeftOut = e.Annotations.Truncated == "true"
	for _, body := range []*json.RawMessage{&e.RequestObject, &e.ResponseObject} {
		if len(*body) == 0 || isStructured(*body) {
			continue
		}
		if string(*body) != "null" {
			e.BodyLeftOut = true
		}
		*body = nil
	}
}

// isStructured reports whether text starts as a JSON object or array does.
func isStructured(text []byte) bool {
	return len(text) > 0 && (text[0] == '{' || text[0] == '[')
}
