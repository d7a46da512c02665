package route

import (
	"context"
	"reflect"
	"strings"
)

// harmlessPackages own keys whose values differ from one request to the next, and choose
// neither a cluster nor a user. Each entry also stands for the packages beneath it.
var harmlessPackages = []string{
	"net/http/httptrace",
	"internal/nettrace",
	"runtime/pprof",
	"runtime/trace",
	"github.com/go-logr/logr",
	"k8s.io/klog",
	"go.opentelemetry.io",
	"go.opencensus.io",
	"sigs.k8s.io/controller-runtime/pkg/internal/controller", // The reconcile id.
	"github.com/statusquo/statusquo/internal",
}

func isHarmless(key any) bool {
	if key == cancelKey {
		return true
	}
	keyType := reflect.TypeOf(key)
	if keyType.Kind() == reflect.Pointer {
		keyType = keyType.Elem()
	}
	path := keyType.PkgPath()
	if strings.HasSuffix(path, "_test") {
		return false // A test's keys stand for a user's.
	}
	for _, harmless := range harmlessPackages {
		rest, hasPrefix := strings.CutPrefix(path, harmless)
		endsAtAPackage := rest == "" || rest[0] == '/'
		if hasPrefix && endsAtAPackage {
			return true
		}
	}
	return false
}

// cancelKey is the key under which package context looks for a parent that can be
// cancelled. It is a plain *int, so only its address tells it from a user's key.
var cancelKey = func() any {
	parent, cancelParent := context.WithCancel(context.Background())
	defer cancelParent()
	probe := &keyProbe{Context: parent}
	_, cancel := context.WithCancel(probe)
	cancel()
	return probe.key
}()

// A keyProbe keeps the last key that was looked up in it.
type keyProbe struct {
	context.Context
	key any
}

func (p *keyProbe) Value(key any) any {
	p.key = key
	return p.Context.Value(key)
}
