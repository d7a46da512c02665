// Package clientgo stops controllers that are built on client-go from looping on their own
// noise, with two lines:
//
//	cfg = clientgo.WrapConfig(cfg)
//	queue = clientgo.WrapQueue(queue)
//
// The first skips needless writes, and the second bounds any loop that remains.
//
// Importing this package changes nothing in the program. It sets no metrics provider of
// client-go and registers no metric: see [Collector]. It logs through klog's logger for
// the request's context, unless it is given another.
//
// If the environment variable STATUSQUO_MODE is "off", nothing is wrapped. If it is
// "observe", that has the effect of [ObserveOnly].
package clientgo

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"

	"github.com/statusquo/statusquo/internal/adapter/transport"
	"github.com/statusquo/statusquo/internal/metrics"
	"github.com/statusquo/statusquo/internal/rollout"
)

// WrapConfig returns a copy of cfg whose clients do not send a write that would change
// nothing, and send one that changes only noise late. That holds for clientsets, dynamic
// clients and controller-runtime clients, of any cluster.
//
// A write is judged against the object as that client last received it. It is skipped only
// if an open watch has delivered the object, or the client has just read it. So build the
// informers from the same wrapped config.
//
// If cfg is wrapped already, opts replace its options.
func WrapConfig(cfg *rest.Config, opts ...Option) *rest.Config {
	if cfg == nil {
		panic("clientgo.WrapConfig: the config is nil")
	}
	mode := rollout.FromEnvironment()
	if mode == rollout.Off {
		return rest.CopyConfig(cfg)
	}
	s := resolve(opts, mode)
	return transport.NewConfig(s.engine(), s.reporter, s.maxStoredBytes).WrapConfig(cfg)
}

// Collector returns all of the library's metrics, for the program's own registry.
//
// Package statusquo puts them in controller-runtime's registry. A program that imports
// that package, and serves that registry, does not need this.
func Collector() prometheus.Collector { return metrics.Collector() }
