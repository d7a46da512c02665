package harness

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/statusquo/statusquo/internal/testservers/apiserver"
)

// An Env is one test's share of a server. Its methods fail the test on error.
type Env struct {
	// Namespace is used by no other Env.
	Namespace string
	// Scheme holds the built-in kinds, CRDs and Widget. It is this Env's own,
	// so a test may add to it before it starts anything.
	Scheme *runtime.Scheme
	// Mapper maps every kind that the server serves.
	Mapper meta.RESTMapper
	// Client is uncached and its requests are not recorded. It plays the user
	// and the foreign writer, and shows what the server stores.
	Client client.Client
	// Config is for the code under test. It has no client-side rate limit, and
	// its requests go into Requests. Call its Wrap method to inject faults.
	Config *rest.Config
	// Requests records what was sent through Config.
	Requests *Requests

	t      testing.TB
	server *Server
}

var namespaces atomic.Int64

// New returns an Env on the server that [Main] started.
func New(t testing.TB) *Env {
	t.Helper()
	if shared == nil {
		t.Fatal("harness.New needs a server: call harness.Main from TestMain")
	}
	return shared.New(t)
}

// New returns an Env on s.
func (s *Server) New(t testing.TB) *Env {
	t.Helper()
	e := &Env{
		Namespace: fmt.Sprintf("test-%d", namespaces.Add(1)),
		Scheme:    runtime.NewScheme(),
		Mapper:    s.mapper,
		Config:    rest.CopyConfig(s.config),
		Requests:  &Requests{},
		t:         t,
		server:    s,
	}
	e.Config.Wrap(e.Requests.Transport)

	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, AddToScheme)
	e.must("build the scheme", kinds.AddToScheme(e.Scheme))
	e.Client = e.newClient(s.config)
	if s.hasNamespaces {
		ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}}
		e.must("create the namespace", e.Client.Create(t.Context(), ns))
	}
	return e
}

// UnrecordedConfig returns a config like that of [Env.Client]: its requests are
// not recorded, and no fault that is injected into Config reaches it.
func (e *Env) UnrecordedConfig() *rest.Config { return rest.CopyConfig(e.server.config) }

// NewClient returns an uncached client whose requests are recorded.
func (e *Env) NewClient() client.Client {
	e.t.Helper()
	return e.newClient(e.Config)
}

func (e *Env) newClient(cfg *rest.Config) client.Client {
	e.t.Helper()
	c, err := client.New(cfg, client.Options{Scheme: e.Scheme, Mapper: e.Mapper})
	e.must("create a client", err)
	return c
}

// NewManager returns a manager, not yet started, whose requests are recorded.
// It serves no metrics, allows repeated controller names and caches only the
// Env's namespace. Each adjust function may then change its options.
func (e *Env) NewManager(adjust ...func(*manager.Options)) manager.Manager {
	e.t.Helper()
	opts := manager.Options{
		Scheme:         e.Scheme,
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return e.Mapper, nil },
		Metrics:        metricsserver.Options{BindAddress: "0"},
		Controller:     config.Controller{SkipNameValidation: new(true)},
		Cache:          cache.Options{DefaultNamespaces: map[string]cache.Config{e.Namespace: {}}},
	}
	for _, f := range adjust {
		f(&opts)
	}
	mgr, err := manager.New(e.Config, opts)
	e.must("create a manager", err)
	return mgr
}

// Start runs mgr and waits for its cache. The manager stops when the test ends,
// or earlier through the returned function, which waits until it has.
func (e *Env) Start(mgr manager.Manager) (stop func()) {
	e.t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() {
		done <- mgr.Start(ctx)
		cancel()
	}()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			e.t.Errorf("The manager failed: %v", err)
		}
	})
	e.t.Cleanup(stop)

	syncCtx, cancelSync := context.WithTimeout(ctx, Timeout)
	defer cancelSync()
	if !mgr.GetCache().WaitForCacheSync(syncCtx) {
		e.t.Fatal("The manager's cache did not sync")
	}
	return stop
}

// InstallCRDs creates or replaces each CRD, waits until it is served and maps
// it. CRDs are shared by all tests on a server, so one that a test changes
// needs a name of its own: see [WidgetCRDNamed].
func (e *Env) InstallCRDs(crds ...*apiextensionsv1.CustomResourceDefinition) {
	e.t.Helper()
	e.must("install CRDs", e.server.installCRDs(e.t.Context(), crds...))
}

// Key returns the key of the object with this name in the Env's namespace.
func (e *Env) Key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: e.Namespace, Name: name}
}

// CreateWidget creates a Widget with an empty spec and returns it as stored.
func (e *Env) CreateWidget(name string) *Widget {
	e.t.Helper()
	w := &Widget{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: name}}
	e.must("create Widget "+name, e.Client.Create(e.t.Context(), w))
	return w
}

// GetWidget returns the Widget that the server stores now.
func (e *Env) GetWidget(name string) *Widget {
	e.t.Helper()
	w := &Widget{}
	e.must("get Widget "+name, e.Client.Get(e.t.Context(), e.Key(name), w))
	return w
}

// Kubeconfig writes a kubeconfig for the server and returns its path.
func (e *Env) Kubeconfig() string {
	e.t.Helper()
	path := filepath.Join(e.t.TempDir(), "kubeconfig")
	e.must("write a kubeconfig", apiserver.WriteKubeconfig(path, e.server.config))
	return path
}

func (e *Env) must(action string, err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatalf("Cannot %s: %v", action, err)
	}
}
