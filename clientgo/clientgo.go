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
// A write is judged against the object as that client last received it. The controller must
// also be able to learn of a change by someone else, so one of these must hold:
//   - An open watch has delivered the object, or continues the list that did. The watch comes
//     from the same call of WrapConfig or carries the same token, and has been read within
//     10 seconds. So build the informers from the same wrapped config.
//   - The client has got the object within the last second, without asking for a
//     resourceVersion, and has not tried to write it since.
//
// The write must also go to the same place as the same user. So it must agree with the read in:
//   - headers, except those for encoding, the connection and tracing. After a token is
//     replaced, one write to each object is sent.
//   - query parameters, except the API's own.
//   - context values that a transport beneath has looked up, except those for cancellation,
//     logging and tracing. If one holds a pointer or a map, nothing is skipped.
//
// A write is always sent if it is in CBOR, is over 4 MiB, or is in protobuf with a field that
// the program's k8s.io/api does not know. A skipped write still takes a token from client-go's
// rate limiter, and brings no warnings from the server.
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
