//go:build cluster

// Package scale_test runs Crossplane's managed reconciler on many objects, a
// tenth of them failing with a request id. By default it runs a small size as a
// test; `make scale` runs the sizes that the docs report.
package scale_test

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/statusquo/statusquo/examples/provider/apis/v1alpha1"
	"github.com/statusquo/statusquo/examples/provider/crds"
)

const namespace = "default"

// A cluster is a server of the test's own, since it is measured and restarted.
type cluster struct {
	t      *testing.T
	env    *envtest.Environment
	config *rest.Config
	client client.Client
	size   int
}

func (c *cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// startCluster returns a server with size settled Buckets.
func startCluster(t *testing.T, size int) *cluster {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		t.Fatal("Set KUBEBUILDER_ASSETS, or run `make test-cluster`")
	}
	log.SetLogger(logr.Discard())
	c := &cluster{t: t, size: size, env: &envtest.Environment{
		UseExistingCluster:       new(false),
		CRDs:                     []*apiextensionsv1.CustomResourceDefinition{crds.Bucket()},
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: time.Minute},
		ControlPlaneStartTimeout: 3 * time.Minute,
		ControlPlaneStopTimeout:  2 * time.Minute,
	}}
	server := c.env.ControlPlane.GetAPIServer()
	server.CertDir = t.TempDir() // So that a restart keeps the certificates.
	server.Configure().Set("shutdown-watch-termination-grace-period", "1s").Set("etcd-compaction-interval", "0")
	var err error
	c.config, err = c.env.Start()
	c.must(err)
	t.Cleanup(func() { c.must(c.env.Stop()) })
	c.config.QPS = -1
	c.client, err = client.New(c.config, client.Options{Scheme: c.newScheme()})
	c.must(err)

	var group errgroup.Group
	group.SetLimit(8)
	for i := range size {
		group.Go(func() error { return c.createSettled(i) })
	}
	c.must(group.Wait())
	return c
}

func (c *cluster) newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	c.must(clientgoscheme.AddToScheme(scheme))
	c.must(v1alpha1.AddToScheme(scheme))
	return scheme
}

func nameOf(i int) string { return fmt.Sprint("bucket-", i) }

func indexOf(obj client.Object) int {
	i, _ := strconv.Atoi(strings.TrimPrefix(obj.GetName(), "bucket-"))
	return i
}

// createSettled leaves a Bucket as an earlier run of the provider would have.
func (c *cluster) createSettled(i int) error {
	b := &v1alpha1.Bucket{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: nameOf(i), Finalizers: []string{managed.FinalizerName}}}
	meta.SetExternalName(b, b.Name)
	if err := c.client.Create(c.t.Context(), b); err != nil {
		return err
	}
	synced := xpv2.ReconcileSuccess()
	if err := failure(i, 0); err != nil {
		synced = xpv2.ReconcileError(fmt.Errorf("observe failed: %w", err))
	}
	b.SetConditions(xpv2.Available(), synced.WithObservedGeneration(b.Generation))
	return c.client.Status().Update(c.t.Context(), b)
}

func (c *cluster) buckets() []v1alpha1.Bucket {
	var list v1alpha1.BucketList
	c.must(c.client.List(c.t.Context(), &list))
	return list.Items
}

func (c *cluster) restartAPIServer() {
	server := c.env.ControlPlane.GetAPIServer()
	c.must(server.Stop())
	server.Args = nil //nolint:staticcheck // Start has filled these in, and would take them for overrides.
	c.must(server.Start())
}

// etcdBytes returns how much of etcd's database is in use. Compaction is off.
func (c *cluster) etcdBytes() float64 {
	resp, err := http.Get(c.env.ControlPlane.Etcd.URL.JoinPath("metrics").String())
	c.must(err)
	defer func() { c.must(resp.Body.Close()) }()
	for lines := bufio.NewScanner(resp.Body); lines.Scan(); {
		if value, found := strings.CutPrefix(lines.Text(), "etcd_mvcc_db_total_size_in_use_in_bytes "); found {
			size, err := strconv.ParseFloat(value, 64)
			c.must(err)
			return size
		}
	}
	c.t.Fatal("etcd does not report its size")
	return 0
}
