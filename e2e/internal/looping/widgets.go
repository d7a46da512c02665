package looping

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// RebuiltConditions builds five conditions anew every second, in map order and
// with the time now.
func RebuiltConditions() Loop {
	types := map[string]bool{"Ready": true, "Synced": true, "Healthy": true, "Scheduled": true, "Reachable": true}
	var last atomic.Pointer[[]string]
	last.Store(&[]string{})
	return statusLoop("rebuilt-conditions", "status.conditions[Ready].lastTransitionTime", func(ctx context.Context, s *harness.WidgetStatus) {
		// A small map has one order half of the time. An order that stays for eight passes
		// is rightly stored, and would then add a write to a test's count by chance.
		order := *last.Load()
		for before := order; slices.Equal(order, before); {
			order = slices.Collect(maps.Keys(types))
		}
		last.Store(&order)

		s.Conditions = nil
		for _, t := range order {
			s.Conditions = append(s.Conditions, metav1.Condition{
				Type: t, Status: metav1.ConditionTrue, Reason: "Checked", Message: causeOf(ctx, "All is well"), LastTransitionTime: metav1.Now(),
			})
		}
	})
}

// Counter adds one to a status counter, and requeues every second.
func Counter() Loop {
	return statusLoop("counter", "status.counter", func(_ context.Context, s *harness.WidgetStatus) { s.Counter++ })
}

// MapOrderedList writes a list to status in map order, and requeues every second.
func MapOrderedList() Loop {
	items := map[string]bool{}
	for letter := 'a'; letter <= 'z'; letter++ {
		items["node-"+string(letter)] = true
	}
	return statusLoop("map-ordered-list", "status.items", func(_ context.Context, s *harness.WidgetStatus) {
		// A small map has few orders. A repeat would pause the loop by chance, and
		// move its first burst out of the warm-up.
		for before := s.Items; slices.Equal(s.Items, before); {
			s.Items = slices.Collect(maps.Keys(items))
		}
	})
}

// FlippingConditions has two conditions that flip each other, and requeues every second.
func FlippingConditions() Loop {
	return statusLoop("flipping-conditions", "status.conditions[Ready].status", func(_ context.Context, s *harness.WidgetStatus) {
		ready, progressing := metav1.ConditionFalse, metav1.ConditionTrue
		if meta.IsStatusConditionTrue(s.Conditions, "Progressing") {
			ready, progressing = progressing, ready
		}
		meta.SetStatusCondition(&s.Conditions, metav1.Condition{Type: "Ready", Status: ready, Reason: "Checked"})
		meta.SetStatusCondition(&s.Conditions, metav1.Condition{Type: "Progressing", Status: progressing, Reason: "Checked"})
	})
}

// StampedAnnotation puts the time in an annotation on every pass, and requeues every second.
func StampedAnnotation() Loop {
	const key = "last-reconciled"
	return widgetLoop("stamped-annotation", "metadata.annotations."+key, time.Second, func(ctx context.Context, p pass, w *harness.Widget) error {
		metav1.SetMetaDataAnnotation(&w.ObjectMeta, key, time.Now().Format(time.RFC3339Nano))
		return p.GetClient().Update(ctx, w)
	})
}

// NonceConfigMap rewrites an owned ConfigMap, named as its Widget, with a nonce.
// It needs a full API server.
func NonceConfigMap() Loop {
	l := widgetLoop("nonce-configmap", "data.nonce", 0, func(ctx context.Context, p pass, w *harness.Widget) error {
		owned := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}}
		_, err := controllerutil.CreateOrUpdate(ctx, p.GetClient(), owned, func() error {
			owned.Data = map[string]string{"nonce": rand.Text()}
			return controllerutil.SetControllerReference(w, owned, p.GetScheme())
		})
		return err
	})
	l.Owns = &corev1.ConfigMap{}
	return l
}

// Painter sets spec.color whenever it differs. Two with different colors fight.
func Painter(color string) Loop {
	return widgetLoop("painter-"+color, "spec.color", 0, func(ctx context.Context, p pass, w *harness.Widget) error {
		if w.Spec.Color == color {
			return nil
		}
		w.Spec.Color = color
		return p.GetClient().Update(ctx, w)
	})
}

// LastErrorWithEvents puts an error with a request id in status.lastError and in
// an events.k8s.io Event, and requeues every second.
func LastErrorWithEvents() Loop {
	const name = "last-error"
	return widgetLoop(name, "status.lastError", time.Second, func(ctx context.Context, p pass, w *harness.Widget) error {
		w.Status.LastError = p.failed(withRequestID(causeOf(ctx, "AccessDenied"))).Error()
		p.GetEventRecorder(name).Eventf(w, nil, corev1.EventTypeWarning, "CannotSync", "Sync", "%s", w.Status.LastError)
		return p.GetClient().Status().Update(ctx, w)
	})
}

// A pass is what a Widget loop has at hand in a reconcile.
type pass struct {
	manager.Manager
	*Controller
}

func statusLoop(name, path string, edit func(context.Context, *harness.WidgetStatus)) Loop {
	return widgetLoop(name, path, time.Second, func(ctx context.Context, p pass, w *harness.Widget) error {
		edit(ctx, &w.Status)
		return p.GetClient().Status().Update(ctx, w)
	})
}

func widgetLoop(name, path string, requeueAfter time.Duration, sync func(context.Context, pass, *harness.Widget) error) Loop {
	return Loop{
		FieldManager: name,
		Path:         path,
		For:          &harness.Widget{},
		newReconciler: func(mgr manager.Manager, c *Controller) reconcile.Reconciler {
			return reconcile.AsReconciler[*harness.Widget](mgr.GetClient(), widgetFunc(func(ctx context.Context, w *harness.Widget) (reconcile.Result, error) {
				// After a conflict, the newer version's event brings the next try.
				if err := sync(ctx, pass{mgr, c}, w); err != nil && !apierrors.IsConflict(err) {
					return reconcile.Result{}, err
				}
				return reconcile.Result{RequeueAfter: requeueAfter}, nil
			}))
		},
	}
}

type widgetFunc func(context.Context, *harness.Widget) (reconcile.Result, error)

func (f widgetFunc) Reconcile(ctx context.Context, w *harness.Widget) (reconcile.Result, error) {
	return f(ctx, w)
}
