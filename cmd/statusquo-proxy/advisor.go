package main

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/statusquo/statusquo/internal/adapter/transport"
	"github.com/statusquo/statusquo/internal/diagnose"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/noise"
)

const (
	// maxAdvice bounds the advisor's memory, since a path may hold any map key.
	maxAdvice = 1000
	// maxPrinted keeps the report readable.
	maxPrinted = 20
	// loggedAt is the number of writes at which a piece of advice is logged. A sidecar's
	// report comes only with the end of its Pod, whose log is then gone.
	loggedAt = 10
)

// An advisor counts the writes that were sent although they changed nothing or only noise,
// by what can be done about them.
type advisor struct {
	options *options
	rules   noise.Rules
	log     *slog.Logger

	mu     sync.Mutex
	counts map[resourceAdvice]int
	noOps  lastSeen
}

type resourceAdvice struct {
	resource string
	advice
}

func newAdvisor(o *options, log *slog.Logger) *advisor {
	return &advisor{
		options: o,
		rules:   noise.Rules{Ignored: o.ignored.patterns(), Unordered: o.unordered.patterns(), Messages: o.messages.patterns()},
		log:     log,
		counts:  map[resourceAdvice]int{},
		noOps:   lastSeen{seed: maphash.MakeSeed()},
	}
}

func (a *advisor) consider(target transport.Target, trace *transport.Trace) {
	if trace.Outcome != engine.Sent {
		return
	}
	var found advice
	switch trace.Effect {
	case engine.EffectChanged:
		found = adviceOnNoise(a.rules, trace)
	case engine.EffectUnchanged:
		// One such write to each object is how the library learns that it changes nothing.
		if gap, isRepeat := a.noteNoOp(target); isRepeat {
			found = adviceOnNoOp(a.options, target, trace.Reason, gap)
		}
	}
	if found != (advice{}) {
		a.add(resourceAdvice{resourceName(target), found})
	}
}

func (a *advisor) noteNoOp(target transport.Target) (gap time.Duration, isRepeat bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.noOps.note(target, time.Now())
}

func (a *advisor) add(found resourceAdvice) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.counts[found] == 0 && len(a.counts) >= maxAdvice {
		return
	}
	a.counts[found]++
	if a.counts[found] == loggedAt {
		a.log.Info("Writes keep being sent that "+found.finding, "resource", found.resource, "remedy", found.remedy)
	}
}

// print puts the advice for the most writes first.
func (a *advisor) print(out io.Writer) {
	a.mu.Lock()
	defer a.mu.Unlock()
	all := slices.SortedFunc(maps.Keys(a.counts), func(x, y resourceAdvice) int {
		return cmp.Or(cmp.Compare(a.counts[y], a.counts[x]), cmp.Compare(x.resource, y.resource), cmp.Compare(x.finding, y.finding))
	})
	for _, found := range all[:min(len(all), maxPrinted)] {
		writes := "writes"
		if a.counts[found] == 1 {
			writes = "write"
		}
		fmt.Fprintf(out, "\n%s: %d %s %s\n  %s\n", diagnose.Escape(found.resource), a.counts[found], writes, found.finding, found.remedy)
	}
	if len(all) > maxPrinted {
		fmt.Fprintf(out, "\nFollow these, and run again for %d more.\n", len(all)-maxPrinted)
	}
}

// lastSeen remembers when objects were last noted, in a fixed amount of memory. An object
// is forgotten when another takes its slot.
type lastSeen struct {
	seed  maphash.Seed
	slots [1 << 15]sighting
}

type sighting struct {
	hash      uint64
	unixMilli int64
}

// note returns the time since the last call for target, if that is remembered.
func (l *lastSeen) note(target transport.Target, now time.Time) (gap time.Duration, found bool) {
	hash := maphash.Comparable(l.seed, target)
	slot := &l.slots[hash%uint64(len(l.slots))]
	last := *slot
	*slot = sighting{hash, now.UnixMilli()}
	return now.Sub(time.UnixMilli(last.unixMilli)), last.hash == hash
}
