//go:build cluster

package main

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"
)

func TestClusterOperatorServesTheSample(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		t.Fatal("No directory with kube-apiserver and etcd: set KUBEBUILDER_ASSETS, or run `make test-cluster`")
	}
	log.SetLogger(logr.Discard())
	useExisting := false
	cluster := &envtest.Environment{UseExistingCluster: &useExisting, ControlPlaneStartTimeout: 3 * time.Minute, ControlPlaneStopTimeout: time.Minute}
	config, err := cluster.Start()
	must(err)
	defer func() { must(cluster.Stop()) }()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	must(os.WriteFile(kubeconfig, cluster.KubeConfig, 0o600))
	t.Setenv("KUBECONFIG", kubeconfig)

	c, err := client.New(config, client.Options{})
	must(err)
	manifest, err := os.ReadFile("site.yaml")
	must(err)
	sample := &corev1.ConfigMap{}
	must(yaml.UnmarshalStrict(manifest, sample))
	// The server creates the default namespace a moment after it is ready.
	must(client.IgnoreAlreadyExists(c.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: sample.Namespace}})))
	must(c.Create(t.Context(), sample))

	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- run(ctx, sample.Namespace, time.Second) }()
	defer func() {
		stop()
		must(<-done)
	}()
	for _, owned := range []client.Object{&appsv1.Deployment{}, &corev1.Service{}, &networkingv1.Ingress{}} {
		err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			return c.Get(ctx, client.ObjectKeyFromObject(sample), owned) == nil && metav1.IsControlledBy(owned, sample), nil
		})
		if err != nil {
			t.Errorf("The operator made no %T for the sample: %v", owned, err)
		}
	}
}
