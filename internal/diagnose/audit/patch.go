package audit

import (
	"github.com/statusquo/statusquo/internal/diagnose/auditlog"
	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/patch"
)

// A patchSort says what follows if a patch is sent again. The log lacks its media type.
type patchSort int

const (
	// idempotent is a patch that changes nothing the second time.
	idempotent patchSort = iota
	// mayAct is a patch that can do something each time. A JSON patch may add one more
	// element, and one of finalizers may delete one more object of that name.
	mayAct
	// touch is a patch that holds only a UID or a resourceVersion. It is meant to be sent.
	touch
)

func sortOfPatch(body []byte) patchSort {
	var sent patch.Patch
	if body[0] == '[' {
		_ = auditlog.Unmarshal(body, &sent.Operations) // Without operations, it is no touch.
	} else {
		_ = auditlog.Unmarshal(body, &sent.Fields) // Without fields, it may act.
		delete(sent.Fields, "@type")               // GKE adds it.
	}
	_, setsFinalizers := jsontree.Child(sent.Fields, "metadata")["finalizers"]
	switch {
	case sent.HoldsOnlyIdentity():
		return touch
	case sent.Fields == nil || setsFinalizers:
		return mayAct
	default:
		return idempotent
	}
}
