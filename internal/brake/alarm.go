package brake

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/ledger"
)

// An alarm closes a gap that skipping opens. A controller may have relied on
// its noisy write's event for its next try, so when held-back text is due to be
// written, the object gets one resync event.
type alarm struct {
	object ledger.Object
	at     time.Time
	timer  *time.Timer
}

// Sending implements [ledger.Listener].
func (*Brake) Sending(context.Context, ledger.Key) func(ledger.Outcome) { return nil }

// Deferred implements [ledger.Listener].
func (b *Brake) Deferred(_ context.Context, o ledger.Object, at time.Time) { b.setAlarm(o, at) }

func (b *Brake) setAlarm(o ledger.Object, at time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.handlers[o.Resource]) == 0 {
		return
	}
	if earlier := b.alarms[o.UID]; earlier != nil {
		if !earlier.at.After(at) {
			return // When it rings, it asks the ledger for the next time.
		}
		earlier.timer.Stop()
	}
	a := &alarm{object: o, at: at}
	a.timer = time.AfterFunc(time.Until(at), func() { b.ring(a) })
	b.alarms[o.UID] = a
}

func (b *Brake) ring(a *alarm) {
	b.mu.Lock()
	current := b.alarms[a.object.UID] == a
	if current {
		delete(b.alarms, a.object.UID)
	}
	handlers := b.handlers[a.object.Resource]
	b.mu.Unlock()
	if !current {
		return
	}
	due, next := b.Ledger.Deferred(a.object)
	if !next.IsZero() {
		b.setAlarm(a.object, next)
	}
	if due {
		for _, h := range handlers {
			h.resync(a.object)
		}
	}
}

func (b *Brake) clearAlarm(uid types.UID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if a := b.alarms[uid]; a != nil {
		a.timer.Stop()
		delete(b.alarms, uid)
	}
}

// clearAlarms needs b.mu.
func (b *Brake) clearAlarms(chosen func(*alarm) bool) {
	for uid, a := range b.alarms {
		if chosen(a) {
			a.timer.Stop()
			delete(b.alarms, uid)
		}
	}
}

// fallSilent needs b.mu.
func (b *Brake) fallSilent() {
	b.clearAlarms(func(*alarm) bool { return true })
	if b.stopListening != nil {
		b.stopListening()
		b.stopListening = nil
	}
}
