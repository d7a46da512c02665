package statusquo

import (
	"net/http"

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
// It is for programs that have a manager. Others use package clientgo, because importing
// this package gives client-go's metrics to controller-runtime's registry.
//
// A write is judged against the object as that client last received it. It is skipped only
// if an open watch has delivered the object, or the client has just read it. So build the
// informers from the same wrapped config. The comment on clientgo.WrapConfig has the details.
//
// The options of the brake and of Events have no effect here. If cfg is wrapped already,
// opts replace its options. STATUSQUO_MODE applies as it does to [Wrap].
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

func (s *settings) transport() transport.Config {
	return transport.NewConfig(s.engine(engine.Engine{Ledger: ledger.Process}), s.reporter(), s.maxStoredBytes)
}

func withTransport(cfg *rest.Config, t transport.Config) *rest.Config {
	if cfg == nil {
		return nil // A mock manager may have none.
	}
	return t.WrapConfig(cfg)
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
