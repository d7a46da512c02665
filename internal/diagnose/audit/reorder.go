package audit

import (
	"net/http"
	"slices"
	"time"
)

const (
	// maxSkew is by how much a request may be logged later than one that was stored after
	// it. Requests overlap, and each API server has a clock of its own.
	maxSkew = 5 * time.Second
	// maxWaiting bounds the requests that a [reorder] holds.
	maxWaiting = 4096
)

// A reorder takes requests in the order of [byObject], and passes them on in the
// order in which they were stored, as far as their responses show that.
type reorder struct {
	visit   func(*request) error
	waiting []*request
}

func (o *reorder) add(r *request) error {
	for len(o.waiting) > 0 {
		oldest := o.waiting[0]
		mayBeOvertaken := compareObjects(oldest, r) == 0 && r.time().Sub(oldest.time()) <= maxSkew
		if mayBeOvertaken && len(o.waiting) < maxWaiting {
			break
		}
		o.waiting = o.waiting[1:]
		if err := o.visit(oldest); err != nil {
			return err
		}
	}
	o.waiting = slices.Insert(o.waiting, o.placeOf(r), r)
	return nil
}

// placeOf returns the index before the waiting requests that were stored after r.
func (o *reorder) placeOf(r *request) int {
	place := len(o.waiting)
	if r.StoredVersion == "" {
		return place
	}
	for i, other := range slices.Backward(o.waiting) {
		if other.Code >= http.StatusBadRequest {
			continue
		}
		if compareVersions(other.StoredVersion, r.StoredVersion) <= 0 {
			break
		}
		place = i
	}
	return place
}

func (o *reorder) flush() error {
	for _, r := range o.waiting {
		if err := o.visit(r); err != nil {
			return err
		}
	}
	o.waiting = nil
	return nil
}
