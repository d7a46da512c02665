package bucket_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/ratelimiter"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/examples/provider/apis/v1alpha1"
	"github.com/statusquo/statusquo/examples/provider/crds"
	"github.com/statusquo/statusquo/examples/provider/internal/bucket"
	"github.com/statusquo/statusquo/internal/testservers/apiserver"
	"github.com/statusquo/statusquo/internal/testservers/s3server"
	"github.com/statusquo/statusquo/statusquotest"
)

func TestBucketSettles(t *testing.T) {
	server := startAPIServer(t)
	cases := map[string]struct {
		reason string
		denial func() string
		limit  statusquotest.SettleOption
	}{
		"Healthy": {reason: "Polling writes nothing."},
		"Denied":  {reason: "A new request id is no news.", denial: s3server.AccessDenied},
		"DeniedInRandomWords": {reason: "Noise that no rule knows is written, but slowly.", denial: s3server.RandomWords,
			limit: statusquotest.AtMost(5, 3*time.Second)},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			t.Log(tc.reason)
			cfg, writes := statusquotest.RecordWrites(server.Config())
			mgr := statusquo.Wrap(newManagerFor(t, server, cfg))
			runBucket(t, mgr, startS3(t, tc.denial))

			statusquotest.AssertSettles(t, server.Config(), v1alpha1.BucketGVK,
				statusquotest.InNamespace(namespaceOf(t)), statusquotest.CountingWrites(writes), tc.limit)
		})
	}
}

// TestBucketLoopsWithoutWrap shows that the test above can fail, and what it then says.
func TestBucketLoopsWithoutWrap(t *testing.T) {
	server := startAPIServer(t)
	runBucket(t, newManagerFor(t, server, server.Config()), startS3(t, s3server.AccessDenied))

	failing := &failureRecorder{TB: t}
	statusquotest.AssertSettles(failing, server.Config(), v1alpha1.BucketGVK, statusquotest.Within(0))
	for _, want := range []string{"status.conditions[Synced].message", "request-id", "manager provider", "mgr = statusquo.Wrap(mgr)"} {
		if !strings.Contains(failing.text, want) {
			t.Errorf("Want a failure with %q, got:\n%s", want, failing.text)
		}
	}
}

type failureRecorder struct {
	testing.TB
	text string
}

func (r *failureRecorder) Errorf(format string, args ...any) { r.text += fmt.Sprintf(format, args...) }

func startAPIServer(t *testing.T) *apiserver.Server {
	t.Helper()
	log.SetLogger(logr.Discard())
	server, err := apiserver.Start()
	must(t, err)
	t.Cleanup(server.Stop)
	must(t, server.InstallCRDs(t.Context(), crds.Bucket()))
	return server
}

// startS3 returns a client whose every call is denied with that text, unless denial is nil.
func startS3(t *testing.T, denial func() string) *s3.Client {
	cloud := s3server.Start()
	t.Cleanup(cloud.Stop)
	if denial != nil {
		cloud.Deny(denial)
	}
	return cloud.Client()
}

func namespaceOf(t *testing.T) string {
	return strings.ToLower(t.Name()[strings.LastIndex(t.Name(), "/")+1:])
}

// newManagerFor returns a manager that sees only the test's own namespace.
func newManagerFor(t *testing.T, server *apiserver.Server, cfg *rest.Config) manager.Manager {
	t.Helper()
	scheme := runtime.NewScheme()
	must(t, v1alpha1.AddToScheme(scheme))
	mgr, err := manager.New(cfg, manager.Options{
		Scheme:         scheme,
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return server.Mapper(), nil },
		Cache:          cache.Options{DefaultNamespaces: map[string]cache.Config{namespaceOf(t): {}}},
		Client:         client.Options{FieldOwner: "provider"},
		Metrics:        metricsserver.Options{BindAddress: "0"},
		Controller:     config.Controller{SkipNameValidation: new(true)},
	})
	must(t, err)
	return mgr
}

// runBucket starts the controller and creates a Bucket. It returns once that
// has a status, since a controller that has not started looks settled too.
func runBucket(t *testing.T, mgr manager.Manager, cloud *s3.Client) {
	t.Helper()
	o := controller.DefaultOptions()
	o.PollInterval = time.Second
	o.GlobalRateLimiter = ratelimiter.NewGlobal(100)
	must(t, bucket.Setup(mgr, o, cloud))

	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- mgr.Start(ctx) }()
	t.Cleanup(func() {
		cancel()
		must(t, <-done)
	})

	b := &v1alpha1.Bucket{ObjectMeta: metav1.ObjectMeta{Namespace: namespaceOf(t), Name: "photos"}}
	must(t, mgr.GetClient().Create(ctx, b))
	eventually(t, "the Synced condition", func() bool {
		must(t, mgr.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(b), b))
		return b.GetCondition(xpv2.TypeSynced).Reason != ""
	})
}
