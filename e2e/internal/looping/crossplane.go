package looping

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo/examples/provider/apis/v1alpha1"
	"github.com/statusquo/statusquo/internal/testservers/s3server"
)

const syncedMessage = "status.conditions[Synced].message"

// ObservePointer is Crossplane with an Observe whose error holds a pointer.
func ObservePointer() Loop {
	return failingObserve("observe-pointer", func(cause string) error {
		// Drawn, because the allocator soon hands out an address again.
		address := 0xc000000000 + 8*mathrand.Uint64N(1<<24)
		return fmt.Errorf("%s: spec.size: Invalid value: (*int64)(%#x)", cause, address)
	})
}

// ObserveRequestID is Crossplane with an Observe whose error holds a request id.
func ObserveRequestID() Loop { return failingObserve("observe-request-id", withRequestID) }

// ObserveRandomWords is Crossplane with an Observe whose error holds words that no rule knows.
func ObserveRandomWords() Loop {
	return failingObserve("observe-random-words", func(cause string) error {
		return fmt.Errorf("%s: %s", cause, s3server.RandomWords())
	})
}

// CreateRequestID is Crossplane with a Create whose error holds a request id.
// Each attempt also stamps two annotations.
func CreateRequestID() Loop {
	return crossplane("create-request-id", syncedMessage, func(c *Controller) managed.ExternalClientFns {
		return managed.ExternalClientFns{
			ObserveFn: func(context.Context, resource.Managed) (managed.ExternalObservation, error) {
				return managed.ExternalObservation{}, nil
			},
			CreateFn: func(ctx context.Context, _ resource.Managed) (managed.ExternalCreation, error) {
				c.creates.Add(1)
				return managed.ExternalCreation{}, withRequestID(causeOf(ctx, "AccessDenied"))
			},
		}
	})
}

// Healthy is Crossplane with a resource that is up to date, polled every second.
// It does not loop, but it sends a status request on every poll.
func Healthy() Loop {
	return crossplane("healthy", "", func(*Controller) managed.ExternalClientFns {
		return managed.ExternalClientFns{ObserveFn: func(ctx context.Context, mg resource.Managed) (managed.ExternalObservation, error) {
			if cause := causeOf(ctx, ""); cause != "" {
				return managed.ExternalObservation{}, errors.New(cause)
			}
			mg.SetConditions(xpv2.Available())
			return managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: true}, nil
		}}
	})
}

func withRequestID(cause string) error {
	return fmt.Errorf("https response error StatusCode: 403, RequestID: %s, api error %s", rand.Text()[:16], cause)
}

func failingObserve(name string, newError func(cause string) error) Loop {
	return crossplane(name, syncedMessage, func(c *Controller) managed.ExternalClientFns {
		return managed.ExternalClientFns{ObserveFn: func(ctx context.Context, _ resource.Managed) (managed.ExternalObservation, error) {
			return managed.ExternalObservation{}, c.failed(newError(causeOf(ctx, "AccessDenied")))
		}}
	})
}

// crossplane runs Crossplane's managed reconciler, with its backoff, on Buckets.
func crossplane(name, path string, newCloud func(*Controller) managed.ExternalClientFns) Loop {
	return Loop{
		FieldManager: name,
		Path:         path,
		For:          &v1alpha1.Bucket{},
		options:      controller.DefaultOptions().ForControllerRuntime(),
		newReconciler: func(mgr manager.Manager, c *Controller) reconcile.Reconciler {
			cloud := newCloud(c)
			cloud.DisconnectFn = func(context.Context) error { return nil }
			connect := func(context.Context, resource.Managed) (managed.ExternalClient, error) { return cloud, nil }
			recorder := mgr.GetEventRecorderFor(name) //nolint:staticcheck // Crossplane takes only the older recorder.
			return managed.NewReconciler(mgr, resource.ManagedKind(v1alpha1.BucketGVK),
				managed.WithExternalConnector(managed.ExternalConnectorFn(connect)),
				managed.WithManagementPolicies(),
				managed.WithPollInterval(time.Second),
				managed.WithRecorder(event.NewAPIRecorder(recorder)),
			)
		},
	}
}
