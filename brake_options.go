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

// Budget sets how many writes by this process may change an object in quick
// succession. The default is 30, and an object earns one back every 5 seconds.
//
// Over budget, an update event is delayed if it changes only fields that have
// changed three times since. Any other change passes at once, after what was
// held. Every write still lands at once, and no event is lost.
//
// It is also how often a request may be requeued at once while its object does not
// change, before its reconciles are spaced out.
//
// With a budget above the default, a controller is also woken by every event of its
// own writes, even if they only restamp a time.
func Budget(writes int) BrakeOption {
	const most = 1_000_000
	if writes < 1 || writes > most {
		panic(fmt.Sprintf("statusquo.Budget: %d is not between 1 and %d", writes, most))
	}
	return BrakeOption(perkind.Set(func(l *brake.Limits) { l.Budget = writes }))
}

// MaxDelay sets how long an event may be held, or a request that spins may wait.
// The delay doubles up to it. For events it starts again once the object has been
// unchanged for twice as long. The default is 30 seconds.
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
