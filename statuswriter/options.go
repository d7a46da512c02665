package statuswriter

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/internal/noise"
	"github.com/statusquo/statusquo/internal/perkind"
)

// An Option adjusts the writer. One that makes no sense panics where it is built.
type Option perkind.Option[settings]

type settings = engine.StatusOptions

func set(change func(*settings)) Option { return Option(perkind.Set(change)) }

// ForKind applies opts to one kind only, after the options for all kinds.
func ForKind(kind schema.GroupKind, opts ...Option) Option {
	return Option(perkind.For("statuswriter.ForKind", kind, perkind.Unwrap[settings](opts)))
}

// IgnorePaths names fields whose changes are noise. A write that changes nothing
// else is deferred. No observedGeneration is ever ignored.
//
// A path starts at status. Brackets hold a list element's name, type or index,
// or a map key, and * stands for any one step:
//
//	status.lastSyncTime
//	status.conditions[Ready].reason
//	status.nodes[*].lastSeen
//	status.details[example.com/attempt]
//
// Fields go by their JSON names. Put a key with spaces or brackets in double quotes.
// A path that matches nothing is not reported, so check yours with [Diff].
func IgnorePaths(paths ...string) Option {
	patterns := parsePaths("IgnorePaths", paths)
	for _, pattern := range patterns {
		if pattern[len(pattern)-1].Name == noise.ObservedGeneration {
			panic(fmt.Sprintf("statuswriter.IgnorePaths: path %q: observedGeneration is always meaningful", pattern))
		}
	}
	return set(func(s *settings) { s.Rules.Ignored = append(s.Rules.Ignored, patterns...) })
}

// UnorderedPaths names lists whose order means nothing. See [IgnorePaths] for the syntax.
func UnorderedPaths(paths ...string) Option {
	patterns := parsePaths("UnorderedPaths", paths)
	return set(func(s *settings) { s.Rules.Unordered = append(s.Rules.Unordered, patterns...) })
}

// MessagePaths names fields whose strings are compared after cleaning, as those
// with names such as message or lastError are. See [IgnorePaths] for the syntax.
func MessagePaths(paths ...string) Option {
	patterns := parsePaths("MessagePaths", paths)
	return set(func(s *settings) { s.Rules.Messages = append(s.Rules.Messages, patterns...) })
}

func parsePaths(option string, paths []string) fieldpath.Patterns {
	patterns := make(fieldpath.Patterns, len(paths))
	for i, text := range paths {
		path, err := fieldpath.Parse(text)
		if err == nil && (len(path) < 2 || path[0].Name != "status") {
			err = fmt.Errorf("path %q is not within status; want one such as status.lastSyncTime", text)
		}
		if err != nil {
			panic(fmt.Sprintf("statuswriter.%s: %v", option, err))
		}
		patterns[i] = path
	}
	return patterns
}

// HeartbeatInterval sets for how long after a write has gone out the next may be
// deferred, if it only sets a time to now, or reorders a list, for the fifth time in a
// row. The default is a second, so a slower heartbeat is always stored. With 0, all are.
func HeartbeatInterval(d time.Duration) Option {
	if d < 0 {
		panic(fmt.Sprintf("statuswriter.HeartbeatInterval: %v is negative", d))
	}
	return set(func(s *settings) { s.Rules.HeartbeatInterval = d })
}

// RefreshAfter sets how long deferred noise may wait, and how long a write without a
// resourceVersion may be skipped, since a watch can stall unnoticed. The default is
// 15 minutes, and objects are spread over the last tenth.
func RefreshAfter(d time.Duration) Option {
	if d <= 0 {
		panic(fmt.Sprintf("statuswriter.RefreshAfter: %v is not positive", d))
	}
	return set(func(s *settings) { s.RefreshAfter = d })
}

// StoreMasked stores messages with their noise masked. By default the original
// text is stored, since a support desk will ask for the request id.
func StoreMasked() Option { return set(func(s *settings) { s.Rules.StoreMasked = true }) }

// KeepTransitionTimes makes a new lastTransitionTime always count as a change. By
// default it is noise once a condition keeps being restamped while it says the same.
func KeepTransitionTimes() Option {
	return set(func(s *settings) { s.Rules.KeepTransitionTimes = true })
}

// WithCleaner masks messages with c in place of the default rules.
func WithCleaner(c *cleanerr.Cleaner) Option {
	if c == nil {
		panic("statuswriter.WithCleaner: the cleaner is nil")
	}
	return set(func(s *settings) { s.Rules.Cleaner = c })
}

// CompareExactly takes nothing for noise but the paths that other options name:
// any change to a message, to a time or to the order of conditions is written.
func CompareExactly() Option { return set(func(s *settings) { s.Rules.Exact = true }) }

// ObserveOnly sends every write untouched, and counts those that would be skipped.
func ObserveOnly() Option { return set(func(s *settings) { s.ObserveOnly = true }) }
