// Package bucket reconciles Buckets with Crossplane's managed reconciler.
// Nothing in it knows about statusquo.
package bucket

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/ratelimiter"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo/examples/provider/apis/v1alpha1"
)

var name = managed.ControllerName(v1alpha1.BucketGVK.GroupKind().String())

// Setup adds the Bucket controller to mgr.
func Setup(mgr manager.Manager, o controller.Options, cloud *s3.Client) error {
	return builder.ControllerManagedBy(mgr).
		Named(name).
		WithOptions(o.ForControllerRuntime()).
		For(&v1alpha1.Bucket{}).
		Complete(ratelimiter.NewReconciler(name, NewReconciler(mgr, o, cloud), o.GlobalRateLimiter))
}

// NewReconciler returns the reconciler that [Setup] runs. Options in overrides come last.
func NewReconciler(mgr manager.Manager, o controller.Options, cloud *s3.Client, overrides ...managed.ReconcilerOption) reconcile.Reconciler {
	connect := func(context.Context, *v1alpha1.Bucket) (managed.TypedExternalClient[*v1alpha1.Bucket], error) {
		return external{s3: cloud}, nil
	}
	recorder := mgr.GetEventRecorderFor(name) //nolint:staticcheck // Crossplane takes only the older recorder.
	opts := []managed.ReconcilerOption{
		managed.WithTypedExternalConnector(managed.TypedExternalConnectorFn[*v1alpha1.Bucket](connect)),
		managed.WithDeterministicExternalName(true),
		managed.WithManagementPolicies(),
		managed.WithPollInterval(o.PollInterval),
		managed.WithLogger(o.Logger.WithValues("controller", name)),
		managed.WithRecorder(event.NewAPIRecorder(recorder)),
	}
	return managed.NewReconciler(mgr, resource.ManagedKind(v1alpha1.BucketGVK), append(opts, overrides...)...)
}
