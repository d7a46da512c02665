// Package harness is the shared kit of the tests that run on a real API server.
//
// A package calls [Main] from its TestMain. Each test then calls [New], which
// gives it a namespace, clients and a record of the requests that they send:
//
//	env := harness.New(t)
//	mgr := env.NewManager()
//	// Add controllers to mgr.
//	env.Start(mgr)
//	env.CreateWidget("a")
//	harness.Eventually(t, "a status write", func() bool { return env.Requests.Count(harness.StatusWrite) > 0 })
//
// Tests that need built-in kinds carry the build tag "cluster" and have names
// that start with TestCluster.
package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/statusquo/statusquo/internal/testservers/apiserver"
)

// A Server is a running API server that serves [Widget].
type Server struct {
	config        *rest.Config
	mapper        meta.RESTMapper
	hasNamespaces bool
	installCRDs   func(context.Context, ...*apiextensionsv1.CustomResourceDefinition) error
	stop          func() error
}

// shared is the server that Main started.
var shared *Server

// Without a logger, controller-runtime prints a stack trace after 30 seconds.
var silenceLogs = sync.OnceFunc(func() { log.SetLogger(logr.Discard()) })

// Main starts a server, installs crds beside Widget, runs the package's tests
// and exits. The server is the embedded one or, under the build tag "cluster",
// a full kube-apiserver from the directory that KUBEBUILDER_ASSETS names.
func Main(m *testing.M, crds ...*apiextensionsv1.CustomResourceDefinition) {
	code, err := run(m, crds)
	if err != nil {
		fmt.Fprintln(os.Stderr, "harness:", err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M, crds []*apiextensionsv1.CustomResourceDefinition) (code int, err error) {
	if clusterTag {
		shared, err = StartCluster(os.Getenv("KUBEBUILDER_ASSETS"), crds...)
	} else {
		shared, err = StartEmbedded(crds...)
	}
	if err != nil {
		return 0, err
	}
	return m.Run(), shared.Stop()
}

// StartEmbedded starts a server in this process, for a test that cannot share
// the package's. It serves custom resources only.
func StartEmbedded(crds ...*apiextensionsv1.CustomResourceDefinition) (*Server, error) {
	silenceLogs()
	embedded, err := apiserver.Start()
	if err != nil {
		return nil, err
	}
	s := &Server{
		config:      embedded.Config(),
		mapper:      embedded.Mapper(),
		installCRDs: embedded.InstallCRDs,
		stop:        func() error { embedded.Stop(); return nil },
	}
	return s.withCRDs(crds)
}

// StartCluster starts the kube-apiserver and etcd binaries in the directory
// assets, for a test that cannot share the package's server.
func StartCluster(assets string, crds ...*apiextensionsv1.CustomResourceDefinition) (*Server, error) {
	return StartClusterWithFlags(assets, nil, crds...)
}

// StartClusterWithFlags is like [StartCluster], and passes flags to kube-apiserver, each without its dashes.
func StartClusterWithFlags(assets string, flags map[string]string, crds ...*apiextensionsv1.CustomResourceDefinition) (*Server, error) {
	if assets == "" {
		return nil, errors.New("no directory with kube-apiserver and etcd: set KUBEBUILDER_ASSETS, or run `make test-cluster`")
	}
	silenceLogs()
	cluster := &envtest.Environment{
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: 3 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
	}
	// Explicit paths, because envtest lets KUBEBUILDER_ASSETS override its directory option.
	cluster.ControlPlane.GetAPIServer().Path = assets + "/kube-apiserver"
	cluster.ControlPlane.Etcd = &envtest.Etcd{Path: assets + "/etcd"}
	cluster.ControlPlane.KubectlPath = assets + "/kubectl"
	cluster.ControlPlane.GetAPIServer().Configure().Set("shutdown-watch-termination-grace-period", "1s")
	for name, value := range flags {
		cluster.ControlPlane.GetAPIServer().Configure().Set(name, value)
	}

	config, err := cluster.Start()
	if err != nil {
		return nil, fmt.Errorf("cannot start kube-apiserver and etcd from %s: %w", assets, err)
	}
	config.QPS = -1
	s := &Server{config: config, hasNamespaces: true, stop: cluster.Stop}
	s.installCRDs = func(ctx context.Context, crds ...*apiextensionsv1.CustomResourceDefinition) error {
		for _, crd := range crds {
			if err := apiserver.InstallCRD(ctx, config, crd); err != nil {
				return err
			}
		}
		// Discovery, which the mapper reads, lags behind serving.
		return envtest.WaitForCRDs(config, crds, envtest.CRDInstallOptions{MaxTime: time.Minute, PollInterval: 50 * time.Millisecond})
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err == nil {
		s.mapper, err = apiutil.NewDynamicRESTMapper(config, httpClient)
	}
	if err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s.withCRDs(crds)
}

func (s *Server) withCRDs(crds []*apiextensionsv1.CustomResourceDefinition) (*Server, error) {
	crds = append([]*apiextensionsv1.CustomResourceDefinition{WidgetCRD()}, crds...)
	if err := s.installCRDs(context.Background(), crds...); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// Stop stops the server and removes its files.
func (s *Server) Stop() error { return s.stop() }
