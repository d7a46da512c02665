package bucket_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	xpmeta "github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/ratelimiter"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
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
)

func TestLifecycle(t *testing.T) {
	ctx := t.Context()
	cloud := s3server.Start()
	t.Cleanup(cloud.Stop)
	kube := startProvider(t, cloud)

	b := &v1alpha1.Bucket{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "photos"}}
	refresh := func() error { return kube.Get(ctx, client.ObjectKeyFromObject(b), b) }
	inS3 := func() (versioning types.BucketVersioningStatus, exists bool) {
		out, err := cloud.Client().GetBucketVersioning(ctx, &s3.GetBucketVersioningInput{Bucket: new("photos")})
		if err != nil && strings.Contains(err.Error(), "NoSuchBucket") {
			return "", false
		}
		must(t, err)
		return out.Status, true
	}
	setVersioning := func(on bool) {
		before := b.DeepCopy()
		b.Spec.ForProvider.Versioning = on
		must(t, kube.Patch(ctx, b, client.MergeFrom(before)))
	}
	waitForVersioning := func(want types.BucketVersioningStatus) {
		eventually(t, "versioning to be "+string(want)+" in S3 and in status", func() bool {
			must(t, refresh())
			got, _ := inS3()
			return got == want && b.Status.AtProvider.Versioning == string(want)
		})
	}

	t.Log("A denial is reported.")
	cloud.Deny(s3server.AccessDenied)
	must(t, kube.Create(ctx, b))
	eventually(t, "the denial in the Synced condition", func() bool {
		must(t, refresh())
		return strings.Contains(b.GetCondition(xpv2.TypeSynced).Message, "AccessDenied")
	})

	t.Log("Once access is allowed, the bucket is created.")
	cloud.Allow()
	eventually(t, "Ready and Synced", func() bool {
		must(t, refresh())
		return b.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue &&
			b.GetCondition(xpv2.TypeSynced).Status == corev1.ConditionTrue
	})
	if versioning, exists := inS3(); !exists || versioning != "" {
		t.Fatalf("In S3: exists = %v, versioning = %q; want a plain bucket", exists, versioning)
	}

	t.Log("A spec edit reaches S3.")
	setVersioning(true)
	waitForVersioning(types.BucketVersioningStatusEnabled)

	t.Log("Drift is observed and undone.")
	_, err := cloud.Client().PutBucketVersioning(ctx, &s3.PutBucketVersioningInput{
		Bucket:                  new("photos"),
		VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusSuspended},
	})
	must(t, err)
	waitForVersioning(types.BucketVersioningStatusEnabled)

	t.Log("Versioning can be switched off again.")
	setVersioning(false)
	waitForVersioning(types.BucketVersioningStatusSuspended)

	t.Log("Deleting the object deletes the bucket.")
	// Crossplane does not believe that a bucket is gone for 30 seconds after creating it.
	before := b.DeepCopy()
	xpmeta.SetExternalCreateSucceeded(b, time.Now().Add(-time.Hour))
	xpmeta.SetExternalCreatePending(b, time.Now().Add(-time.Hour))
	must(t, kube.Patch(ctx, b, client.MergeFrom(before)))
	must(t, kube.Delete(ctx, b))
	eventually(t, "the Bucket to go", func() bool { return apierrors.IsNotFound(refresh()) })
	if _, exists := inS3(); exists {
		t.Error("The bucket is still in S3")
	}
}

// startProvider runs the controller on a new API server and returns an uncached client.
func startProvider(t *testing.T, cloud *s3server.Server) client.Client {
	t.Helper()
	log.SetLogger(logr.Discard())
	server, err := apiserver.Start()
	must(t, err)
	t.Cleanup(server.Stop)
	must(t, server.InstallCRDs(t.Context(), crds.Bucket()))

	scheme := runtime.NewScheme()
	must(t, v1alpha1.AddToScheme(scheme))
	mgr, err := manager.New(server.Config(), manager.Options{
		Scheme:         scheme,
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return server.Mapper(), nil },
		Metrics:        metricsserver.Options{BindAddress: "0"},
		Controller:     config.Controller{SkipNameValidation: new(true)},
	})
	must(t, err)
	mgr = statusquo.Wrap(mgr)

	o := controller.DefaultOptions()
	o.PollInterval = 200 * time.Millisecond
	o.GlobalRateLimiter = ratelimiter.NewGlobal(100)
	must(t, bucket.Setup(mgr, o, cloud.Client()))

	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- mgr.Start(ctx) }()
	t.Cleanup(func() {
		cancel()
		must(t, <-done)
	})

	kube, err := client.New(server.Config(), client.Options{Scheme: scheme, Mapper: server.Mapper()})
	must(t, err)
	return kube
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("Timed out waiting for %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
