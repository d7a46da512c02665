package clientgo

import (
	"fmt"

	"github.com/go-logr/logr"

	"github.com/statusquo/statusquo/dependent"
	"github.com/statusquo/statusquo/internal/adapter"
	"github.com/statusquo/statusquo/internal/brake/pace"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/perkind"
	"github.com/statusquo/statusquo/internal/rollout"
	"github.com/statusquo/statusquo/statuswriter"
)

// An Option adjusts [WrapConfig] or [WrapQueue]. Each ignores those that are for the other,
// so one list can serve both. An option that makes no sense panics where it is built.
type Option struct{ change func(*settings) }

type settings struct {
	status         []statuswriter.Option
	dependents     []dependent.Option
	maxStoredBytes int
	budget         int
	reporter       adapter.Reporter
	mode           rollout.Mode
}

func resolve(opts []Option, mode rollout.Mode) *settings {
	s := &settings{budget: pace.DefaultBudget, mode: mode}
	for _, opt := range opts {
		if opt.change != nil {
			opt.change(s)
		}
	}
	rollout.Export(s.mode)
	return s
}

func (s *settings) engine() engine.Engine {
	observeOnly := s.mode == rollout.Observe
	return engine.Engine{
		Ledger:  ledger.Process,
		Status:  engine.ResolveStatus(perkind.Unwrap[engine.StatusOptions](s.status), observeOnly),
		Objects: engine.ResolveObjects(perkind.Unwrap[engine.ObjectOptions](s.dependents), observeOnly),
	}
}

// WithStatus gives [WrapConfig] options for writes to status, such as [statuswriter.IgnorePaths].
func WithStatus(opts ...statuswriter.Option) Option {
	return Option{func(s *settings) { s.status = append(s.status, opts...) }}
}

// WithDependents gives [WrapConfig] options for writes to an object's main resource.
func WithDependents(opts ...dependent.Option) Option {
	return Option{func(s *settings) { s.dependents = append(s.dependents, opts...) }}
}

// MaxStoredBytes bounds the memory in which [WrapConfig] keeps objects and what it knows of
// their writes. The default is 64 MB. The whole process shares that memory, so give each
// config the same limit. A write to an object that did not fit is sent.
func MaxStoredBytes(limit int) Option {
	if limit <= 0 {
		panic(fmt.Sprintf("clientgo.MaxStoredBytes: %d is not positive", limit))
	}
	return Option{func(s *settings) { s.maxStoredBytes = limit }}
}

// Budget scales the number of quick passes that [WrapQueue] allows a key, which is 30 times
// the budget. The default is 30, as for the brake of package statusquo.
func Budget(budget int) Option {
	const most = 1_000_000
	if budget < 1 || budget > most {
		panic(fmt.Sprintf("clientgo.Budget: %d is not between 1 and %d", budget, most))
	}
	return Option{func(s *settings) { s.budget = budget }}
}

// WithLogger sends the library's log lines to logger in place of klog: a loop or a lack of
// memory at info level, and each judged write at V(1).
func WithLogger(logger logr.Logger) Option {
	return Option{func(s *settings) { s.reporter.Logger = &logger }}
}

// ObserveOnly changes no write and delays no key. Metrics and logs show what would be
// skipped or delayed.
func ObserveOnly() Option { return Option{func(s *settings) { s.mode = rollout.Observe }} }
