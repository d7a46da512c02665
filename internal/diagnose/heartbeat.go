package diagnose

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/noise"
)

var leaseKind = schema.GroupKind{Group: "coordination.k8s.io", Kind: "Lease"}

const (
	// leaderAnnotation is where leader election kept its record before there were Leases.
	leaderAnnotation = "control-plane.alpha.kubernetes.io/leader"

	// FastestHeartbeat is the least time between two signs of life. One that is
	// faster is a loop under another name.
	FastestHeartbeat = 2 * time.Second
	// FastestLease is the same for a Lease, which leader election renews more often.
	FastestLease = 500 * time.Millisecond
)

// isHeartbeat reports whether the field is named as a sign of life, and renewed at the pace of one.
func (f *field) isHeartbeat() bool {
	switch name := f.name(); {
	case name == leaderAnnotation:
		return true
	case f.kind == leaseKind && name == "renewTime":
		return f.changes.advancesBy(FastestLease)
	default:
		return (noise.IsHeartbeat(name) || name == "renewTime") && f.changes.advancesBy(FastestHeartbeat)
	}
}

// advancesBy reports whether the path holds a time that mostly moves on by step or more.
func (s series) advancesBy(step time.Duration) bool {
	return s.mostly(func(change fieldpath.Change) bool {
		pause, ok := pauseOf(change)
		return ok && pause >= step
	})
}
