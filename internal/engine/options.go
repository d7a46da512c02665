package engine

import (
	"time"

	"github.com/statusquo/statusquo/internal/noise"
	"github.com/statusquo/statusquo/internal/perkind"
)

// Options are what [StatusOptions] and [ObjectOptions] share.
type Options struct {
	// RefreshAfter is how long skips may last.
	RefreshAfter time.Duration
	// ObserveOnly sends every write untouched, and reports those that would be skipped.
	ObserveOnly bool
	// TrustFor is how long the last response stands in for an object that cannot be read.
	TrustFor time.Duration
}

// StatusOptions say how writes to the status of one kind are judged.
type StatusOptions struct {
	Options
	Rules noise.Rules
}

// ObjectOptions say how writes to the main resource of one kind are judged.
type ObjectOptions struct {
	Options
	// SkipUpdates allows skipping updates and patches, besides applies.
	SkipUpdates bool
}

const defaultRefresh = 15 * time.Minute

// ResolveStatus applies a user's options to the defaults.
func ResolveStatus(opts []perkind.Option[StatusOptions], observeOnly bool) *perkind.Settings[StatusOptions] {
	settings := perkind.Resolve(StatusOptions{
		Options: Options{RefreshAfter: defaultRefresh, ObserveOnly: observeOnly},
		Rules:   noise.Rules{HeartbeatInterval: noise.DefaultHeartbeatInterval},
	}, opts)
	return &settings
}

// ResolveObjects applies a user's options to the defaults.
func ResolveObjects(opts []perkind.Option[ObjectOptions], observeOnly bool) *perkind.Settings[ObjectOptions] {
	settings := perkind.Resolve(ObjectOptions{
		Options:     Options{RefreshAfter: defaultRefresh, ObserveOnly: observeOnly},
		SkipUpdates: true,
	}, opts)
	return &settings
}
