//go:build cluster

package main

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/statusquo/statusquo/examples/provider/apis/v1alpha1"
	"github.com/statusquo/statusquo/internal/testservers/s3server"
)

// TestClusterByKubeconfig follows the README: install the CRD, run the provider, apply the sample.
func TestClusterByKubeconfig(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctrl.SetLogger(logr.Discard())
	cluster := &envtest.Environment{
		UseExistingCluster:       new(false),
		CRDDirectoryPaths:        []string{"../../crds"},
		ControlPlaneStartTimeout: 3 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
	}
	cfg, err := cluster.Start()
	must(err)
	t.Cleanup(func() { must(cluster.Stop()) })
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	must(os.WriteFile(kubeconfig, cluster.KubeConfig, 0o600))
	t.Setenv("KUBECONFIG", kubeconfig)

	cloud := s3server.Start()
	t.Cleanup(cloud.Stop)
	useDummyAWS(t, "eu-west-1")

	scheme := runtime.NewScheme()
	must(corev1.AddToScheme(scheme))
	must(v1alpha1.AddToScheme(scheme))
	kube, err := client.New(cfg, client.Options{Scheme: scheme})
	must(err)
	sample, err := os.ReadFile("../../bucket.yaml")
	must(err)
	b := &v1alpha1.Bucket{}
	must(yaml.UnmarshalStrict(sample, b))
	b.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: b.Name}
	must(kube.Create(t.Context(), b))

	done := make(chan error)
	go func() {
		done <- run(t.Context(), settings{endpoint: cloud.URL(), metricsAddress: "0", pollInterval: time.Minute, maxReconcileRate: 10})
	}()
	t.Cleanup(func() { must(<-done) })

	key := client.ObjectKeyFromObject(b)
	err = wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		err := kube.Get(ctx, key, b)
		return b.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue, err
	})
	if err != nil {
		t.Fatalf("The Bucket is not Ready: %v; its status is %+v", err, b.Status)
	}

	out, err := cloud.Client().GetBucketVersioning(t.Context(), &s3.GetBucketVersioningInput{Bucket: &b.Name})
	must(err)
	if out.Status != types.BucketVersioningStatusEnabled {
		t.Errorf("Versioning in S3 is %q, want Enabled", out.Status)
	}
	var secret corev1.Secret
	must(kube.Get(t.Context(), key, &secret))
	if string(secret.Data["bucket"]) != b.Name || string(secret.Data["region"]) != "eu-west-1" {
		t.Errorf("The connection Secret holds %q, want the bucket's name and region", secret.Data)
	}
}
