package statusquo

import (
	"fmt"

	"github.com/go-logr/logr"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/dependent"
	"github.com/statusquo/statusquo/internal/adapter"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/perkind"
	"github.com/statusquo/statusquo/internal/rollout"
	"github.com/statusquo/statusquo/statuswriter"
)

// An Option adjusts [Wrap] or [WrapConfig]. One that makes no sense panics where it is built.
type Option struct{ change func(*settings) }

type settings struct {
	status         []statuswriter.Option
	dependents     []dependent.Option
	brake          []BrakeOption
	cleaner        *cleanerr.Cleaner
	disabled       [Brake + 1]bool
	observeOnly    bool
	maxStoredBytes int
	logger         logr.Logger
	// hasLogger tells a logger that discards from none at all.
	hasLogger bool
}

func resolve(opts []Option, mode rollout.Mode) *settings {
	s := settings{observeOnly: mode == rollout.Observe}
	for _, opt := range opts {
		if opt.change != nil {
			opt.change(&s)
		}
	}
	if s.observeOnly {
		mode = rollout.Observe
	}
	rollout.Export(mode)
	return &s
}

// engine returns base with the options of the features that are on.
func (s *settings) engine(base engine.Engine) engine.Engine {
	if !s.disabled[StatusSkipping] {
		var first []statuswriter.Option
		if s.cleaner != nil {
			first = append(first, statuswriter.WithCleaner(s.cleaner))
		}
		if s.disabled[Masking] {
			first = append(first, statuswriter.CompareExactly())
		}
		base.Status = engine.ResolveStatus(perkind.Unwrap[engine.StatusOptions](append(first, s.status...)), s.observeOnly)
	}
	if !s.disabled[DependentSkipping] {
		base.Objects = engine.ResolveObjects(perkind.Unwrap[engine.ObjectOptions](s.dependents), s.observeOnly)
	}
	return base
}

func (s *settings) reporter() adapter.Reporter {
	switch {
	case s.hasLogger:
		return adapter.Reporter{Logger: &s.logger}
	case !s.logger.IsZero():
		return adapter.Reporter{Fallback: &s.logger} // It is the manager's.
	default:
		return adapter.Reporter{}
	}
}

// WithStatus passes opts to the status writer.
func WithStatus(opts ...statuswriter.Option) Option {
	return Option{func(s *settings) { s.status = append(s.status, opts...) }}
}

// WithDependents passes opts to the writer of owned objects, which judges every
// write to an object's main resource.
func WithDependents(opts ...dependent.Option) Option {
	return Option{func(s *settings) { s.dependents = append(s.dependents, opts...) }}
}

// WithBrake passes opts to the brake.
func WithBrake(opts ...BrakeOption) Option {
	return Option{func(s *settings) { s.brake = append(s.brake, opts...) }}
}

// WithCleaner masks with c in place of the default rules: in status, in Events
// and where the brake compares an object's states.
func WithCleaner(c *cleanerr.Cleaner) Option {
	if c == nil {
		panic("statusquo.WithCleaner: the cleaner is nil")
	}
	return Option{func(s *settings) { s.cleaner = c }}
}

// WithLogger sends all of the library's log lines to logger: loops at info level, and each
// judged write at V(1). By default they go to the logger in a write's context, or else to
// the manager's, which Crossplane providers discard. [WrapConfig] falls back on klog.
func WithLogger(logger logr.Logger) Option {
	return Option{func(s *settings) {
		s.logger = logger
		s.hasLogger = true
	}}
}

// MaxStoredBytes bounds the memory in which the library keeps objects and what it knows of
// their writes. The default is 64 MB. The whole process shares that memory, so give each
// call the same limit. A write to an object that did not fit is sent.
func MaxStoredBytes(limit int) Option {
	if limit <= 0 {
		panic(fmt.Sprintf("statusquo.MaxStoredBytes: %d is not positive", limit))
	}
	return Option{func(s *settings) { s.maxStoredBytes = limit }}
}

// ObserveOnly changes no write, no Event and no event's timing. Metrics and logs
// show what would be skipped or held. Their counts are estimates: loops keep running, and
// skips of typed apply configurations and of [statuswriter.New] may be undercounted.
func ObserveOnly() Option { return Option{func(s *settings) { s.observeOnly = true }} }

// A Feature is a part of [Wrap] that can be switched off.
type Feature uint8

// The features.
const (
	// Masking tells noise from meaning. Without it, only status writes that change
	// nothing at all are skipped, and Events keep their own texts.
	Masking Feature = iota + 1
	// StatusSkipping skips and defers status writes.
	StatusSkipping
	// DependentSkipping skips writes to objects.
	DependentSkipping
	// EventFolding gives a Warning that repeats but for noise its first text. A repeat has
	// the same object, source, reason, action and related object. A manager keeps a first
	// text for at least 30 minutes after its last repeat, within 32 MB.
	EventFolding
	// Brake delays the reconciles that a controller's own churn starts.
	Brake
)

// Disable switches features off.
func Disable(features ...Feature) Option {
	for _, feature := range features {
		if feature < Masking || feature > Brake {
			panic(fmt.Sprintf("statusquo.Disable: %d is not a feature", feature))
		}
	}
	return Option{func(s *settings) {
		for _, feature := range features {
			s.disabled[feature] = true
		}
	}}
}
