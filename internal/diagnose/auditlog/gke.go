package auditlog

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// A gkeEntry is a LogEntry of Cloud Logging whose payload is an AuditLog.
type gkeEntry struct {
	InsertID  string      `json:"insertId"`
	Timestamp Timestamp   `json:"timestamp"`
	Labels    annotations `json:"labels"`
	Operation struct {
		ID    string `json:"id"`
		First bool   `json:"first"`
		Last  bool   `json:"last"`
	} `json:"operation"`
	Payload struct {
		ServiceName string `json:"serviceName"`
		// MethodName is such as io.k8s.apps.v1.deployments.status.update.
		MethodName string `json:"methodName"`
		// ResourceName is such as apps/v1/namespaces/shop/deployments/web/status.
		ResourceName       string `json:"resourceName"`
		AuthenticationInfo struct {
			PrincipalEmail string `json:"principalEmail"`
		} `json:"authenticationInfo"`
		RequestMetadata struct {
			UserAgent string `json:"callerSuppliedUserAgent"`
		} `json:"requestMetadata"`
		Status struct {
			// Code is one of google.rpc.Code.
			Code Code `json:"code"`
		} `json:"status"`
		Request  json.RawMessage `json:"request"`
		Response json.RawMessage `json:"response"`
	} `json:"protoPayload"`
}

// httpStatuses gives the HTTP status that each google.rpc.Code stands for. The rest are 500.
var httpStatuses = map[Code]Code{
	0:  http.StatusOK,
	3:  http.StatusBadRequest,
	4:  http.StatusGatewayTimeout,
	5:  http.StatusNotFound,
	6:  http.StatusConflict,
	7:  http.StatusForbidden,
	8:  http.StatusTooManyRequests,
	9:  http.StatusBadRequest,
	10: http.StatusConflict,
	11: http.StatusBadRequest,
	12: http.StatusNotImplemented,
	14: http.StatusServiceUnavailable,
	16: http.StatusUnauthorized,
}

func decodeGKE(record []byte) (*Event, error) {
	var entry gkeEntry
	if err := Unmarshal(record, &entry); err != nil {
		return nil, err
	}
	payload := entry.Payload
	// The method of a custom resource starts with its own group, so only the service tells.
	if payload.ServiceName != "k8s.io" {
		return nil, errOtherService
	}
	e := &Event{
		AuditID:        cmp.Or(entry.Operation.ID, entry.InsertID),
		Verb:           payload.MethodName[strings.LastIndex(payload.MethodName, ".")+1:],
		User:           User{Username: payload.AuthenticationInfo.PrincipalEmail},
		UserAgent:      payload.RequestMetadata.UserAgent,
		ObjectRef:      objectRefOf(payload.ResourceName),
		ResponseStatus: Status{Code: entry.httpStatus()},
		RequestObject:  payload.Request,
		ResponseObject: payload.Response,
		StageTimestamp: entry.Timestamp,
		Annotations:    entry.Labels,
	}
	if entry.Operation.First && !entry.Operation.Last {
		e.Stage = "RequestReceived"
	}
	return e, nil
}

// httpStatus prefers the code in a failure's response, since several share one google.rpc.Code.
func (g *gkeEntry) httpStatus() Code {
	code := g.Payload.Status.Code
	var response Status
	if code != 0 && Unmarshal(g.Payload.Response, &response) == nil && response.Code != 0 {
		return response.Code
	}
	return cmp.Or(httpStatuses[code], http.StatusInternalServerError)
}

// objectRefOf reads GROUP/VERSION[/namespaces/NAMESPACE]/RESOURCE[/NAME[/SUBRESOURCE]].
func objectRefOf(resourceName string) ObjectRef {
	var ref ObjectRef
	group, rest, _ := strings.Cut(resourceName, "/")
	if group != "core" {
		ref.APIGroup = group
	}
	_, rest, _ = strings.Cut(rest, "/")

	parts := strings.SplitN(rest, "/", 3)
	if len(parts) == 3 && parts[0] == "namespaces" {
		isOfNamespaceItself := parts[2] == "status" || parts[2] == "finalize"
		if !isOfNamespaceItself {
			ref.Namespace = parts[1]
			rest = parts[2]
		}
	}
	ref.Resource, rest, _ = strings.Cut(rest, "/")
	ref.Name, ref.Subresource, _ = strings.Cut(rest, "/")
	return ref
}
