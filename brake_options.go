package statusquo

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/brake"
	"github.com/statusquo/statusquo/internal/perkind"
)

// A BrakeOption adjusts the brake. One that makes no sense panics where it is built.
type BrakeOption perkind.Option[brake.Limits]

// Budget scales how many reconciles of an object the brake allows before it delays any.
// The default is 30.
//   - Repeating events of the controller's own writes are delivered late from the third
//     reconcile in a row, or from a tenth of the budget if that is more.
//   - Reconciles that no event, timer or error asked for are spaced out after this many.
//   - After 30 times as many, at over one a second, the object gets one a second.
//
// Every write still lands at once, and no event is lost.
func Budget(passes int) BrakeOption {
	const most = 1_000_000
	if passes < 1 || passes > most {
		panic(fmt.Sprintf("statusquo.Budget: %d is not between 1 and %d", passes, most))
	}
	return BrakeOption(perkind.Set(func(l *brake.Limits) { l.Budget = passes }))
}

// MaxDelay sets how far apart the brake spaces reconciles that nothing asked for, such as
// those of a provider's perpetual diff. The time doubles up to it. The default is 30 seconds.
func MaxDelay(d time.Duration) BrakeOption {
	if d <= 0 || d > 24*time.Hour {
		panic(fmt.Sprintf("statusquo.MaxDelay: %v is not between 0 and 24h", d))
	}
	return BrakeOption(perkind.Set(func(l *brake.Limits) { l.MaxDelay = d }))
}

// BrakeForKind applies opts to one kind only, after the options for all kinds.
func BrakeForKind(kind schema.GroupKind, opts ...BrakeOption) BrakeOption {
	return BrakeOption(perkind.For("statusquo.BrakeForKind", kind, perkind.Unwrap[brake.Limits](opts)))
}
