// Package rollout reads the environment variable with which an operator tames
// the library without a rebuild.
package rollout

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/statusquo/statusquo/internal/metrics"
)

const variable = "STATUSQUO_MODE"

// A Mode says how much the library may do.
type Mode uint8

// The modes, from the most to the least that is done.
const (
	On Mode = iota
	Observe
	Off
)

var names = [...]string{On: "on", Observe: "observe", Off: "off"}

// String returns the value of the metrics' label mode.
func (m Mode) String() string { return names[m] }

var (
	// reported holds the bad values that have been printed. Writers are built for each call.
	reported sync.Map
	exported atomic.Bool
)

// FromEnvironment returns the mode that the environment asks for. A value that it
// does not know means [Off], which can lose nothing. That is said on standard error,
// because many controllers discard controller-runtime's log.
func FromEnvironment() Mode {
	value := os.Getenv(variable)
	mode, known := parse(value)
	if !known {
		if _, again := reported.LoadOrStore(value, nil); !again {
			fmt.Fprintf(os.Stderr, "statusquo is switched off: %s is %q; want on, observe or off\n", variable, value)
		}
	}
	// Where nothing but writers is in use, nothing else would export the mode.
	if mode == Off || !exported.Load() {
		Export(mode)
	}
	return mode
}

func parse(value string) (mode Mode, known bool) {
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "", names[On]:
		return On, true
	case names[Observe]:
		return Observe, true
	case names[Off]:
		return Off, true
	default:
		return Off, false
	}
}

// Export sets the metric that shows the mode.
func Export(mode Mode) {
	exported.Store(true)
	for other, name := range names {
		value := 0.0
		if Mode(other) == mode {
			value = 1
		}
		metrics.Mode.WithLabelValues(name).Set(value)
	}
}
