package engine

import (
	"regexp"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/statusquo/statusquo/internal/patch"
)

// This file holds the only ways in which a request differs from what the controller wrote.

// replaceBody makes body the one that is judged, and the one that is sent.
func (d *Decision) replaceBody(body patch.Patch) {
	d.Request.Patch = body
	d.Body = &body
}

// renewVersion spares the controller a Conflict with its own late write, of which it cannot know.
func (d *Decision) renewVersion() {
	req := d.Request
	version := req.precondition()
	if version == "" || d.options.ObserveOnly {
		return
	}
	renewed := d.write.Renewed(d.uid(), version)
	if renewed == version {
		return
	}
	if req.Verb == Delete {
		req.DeleteAt = renewed
		return
	}
	req.decodeUpdate()
	if req.Patch.Type != "" {
		d.replaceBody(req.Patch.WithResourceVersion(renewed))
	}
}

// mask takes the noise out of messages, if the user has asked to store them that way.
func (d *Decision) mask() {
	body := d.Request.Patch
	masked, changed := d.rules.Masked(body.Fields)
	if !changed {
		return
	}
	body.Fields = masked
	if d.Untouched {
		d.Request.Patch = body
		return
	}
	d.replaceBody(body)
}

// Shorten reports whether to send [Decision.Body] after the server has refused a write
// with err. It does if that was for the size of a status, and a message could be cut.
// Otherwise one long error would keep the whole status from being stored.
func (d *Decision) Shorten(err error) bool {
	if err == nil || !d.Judged || d.Untouched || !d.Request.isToStatus() {
		return false
	}
	body := d.Request.Patch
	if d.Body != nil {
		body = *d.Body
	}
	for ; d.cuts < len(sizeLimits); d.cuts++ {
		limit, ok := limitIn(err, d.cuts)
		if !ok {
			return false
		}
		if shorter, changed := d.rules.Cut(body.Fields, limit); changed {
			body.Fields = shorter
			d.Body = &body
			d.cuts++
			return true
		}
	}
	return false
}

// sizeLimits are the lengths to try in turn if the object as a whole is too large. The
// first is the limit of a metav1.Condition's message.
var sizeLimits = [...]int{32768, 1024}

var tooLong = regexp.MustCompile(`Too long: [a-z ]+ (\d+)`)

// limitIn returns the length in characters to cut messages to, after so many earlier cuts.
func limitIn(err error, cuts int) (limit int, ok bool) {
	text := err.Error()
	// etcd's refusal comes as a 500, in its own words or in those of gRPC.
	exceedsEtcd := strings.Contains(text, "request is too large") || strings.Contains(text, "message larger than max")
	isRefusedByEtcd := apierrors.IsInternalError(err) && exceedsEtcd
	if apierrors.IsRequestEntityTooLargeError(err) || isRefusedByEtcd {
		return sizeLimits[cuts], true
	}
	match := tooLong.FindStringSubmatch(text)
	if !apierrors.IsInvalid(err) || match == nil {
		return 0, false
	}
	limit, err = strconv.Atoi(match[1])
	if cuts > 0 {
		limit /= 4 // Built-in kinds count bytes, of which a character may have four.
	}
	return limit, err == nil
}
