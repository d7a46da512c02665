package statusquo

import (
	"cmp"
	"net/http"
	"sync/atomic"

	"k8s.io/client-go/rest"

	"github.com/statusquo/statusquo/internal/adapter/transport"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/rollout"
)

// WrapConfig returns a copy of cfg whose clients skip the writes that [Wrap] skips:
// clientsets, dynamic clients and controller-runtime clients, of any cluster.
//
//	clientset, err := kubernetes.NewForConfig(statusquo.WrapConfig(cfg))
//
// It sends no request of its own. A write is judged against the object as that client
// last received it, and is skipped only if the controller would learn of a change by
// someone else: a watch that has delivered the object is open, or the client has read
// the object since its last write. So build informers from the same wrapped config.
//
// The brake, the wake-up for a refresh and the folding of Events need a manager, and
// their options have no effect here. If cfg is wrapped already, opts replace its
// options. STATUSQUO_MODE applies as it does to [Wrap].
func WrapConfig(cfg *rest.Config, opts ...Option) *rest.Config {
	if cfg == nil {
		panic("statusquo.WrapConfig: the config is nil")
	}
	mode := rollout.FromEnvironment()
	if mode == rollout.Off {
		return rest.CopyConfig(cfg)
	}
	return withTransport(cfg, resolve(opts, mode).transport())
}

// origins counts the configs that have been wrapped.
var origins atomic.Uint64

func (s *settings) transport() transport.Config {
	return transport.Config{
		Engine: s.engine(engine.Engine{Ledger: ledger.Process}), Reporter: s.reporter(),
		MaxStoredBytes: cmp.Or(s.maxStoredBytes, transport.DefaultMaxStoredBytes), Origin: origins.Add(1),
	}
}

func withTransport(cfg *rest.Config, t transport.Config) *rest.Config {
	if cfg == nil {
		return nil // A mock manager may have none.
	}
	cfg = rest.CopyConfig(cfg)
	cfg.Wrap(t.Wrap)
	return cfg
}

func httpClientWithTransport(c *http.Client, t transport.Config) *http.Client {
	if c == nil {
		return nil
	}
	clone := *c
	if clone.Transport == nil {
		clone.Transport = http.DefaultTransport
	}
	clone.Transport = t.Wrap(clone.Transport)
	return &clone
}
