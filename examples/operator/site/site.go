// Package site is a plain controller-runtime controller. For each ConfigMap that
// carries [Label] it runs a web site: a Deployment, a Service and an Ingress.
//
// It applies all three on every pass and compares nothing. A manager from
// statusquo.Wrap sends only the applies that are needed.
package site

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo/dependent"
)

// Label marks a ConfigMap as a site, whatever its value. The data holds the "image"
// to run, which serves on port 80, and optionally the "host" of an Ingress.
const Label = "statusquo.example/site"

const fieldOwner = client.FieldOwner("site-operator")

// Setup adds the controller to mgr. It visits each site whenever something
// changes and, unless poll is 0, at that interval.
func Setup(mgr manager.Manager, poll time.Duration) error {
	// The controller reports nothing about its dependents' health, so their status need not wake it.
	changed := builder.WithPredicates(dependent.Changed(dependent.IgnoreStatus()))
	return builder.ControllerManagedBy(mgr).
		Named("site").
		For(&corev1.ConfigMap{}).
		Owns(&appsv1.Deployment{}, changed).
		Owns(&corev1.Service{}, changed).
		Owns(&networkingv1.Ingress{}, changed).
		Complete(&reconciler{client: mgr.GetClient(), poll: poll})
}

type reconciler struct {
	client client.Client
	poll   time.Duration
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	site := &corev1.ConfigMap{}
	if err := r.client.Get(ctx, req.NamespacedName, site); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if _, isSite := site.Labels[Label]; !isSite || site.DeletionTimestamp != nil {
		return reconcile.Result{}, nil
	}
	if site.Data["image"] == "" {
		return reconcile.Result{}, reconcile.TerminalError(errors.New("the site's data names no image"))
	}
	if err := r.client.Apply(ctx, deployment(site), fieldOwner, client.ForceOwnership); err != nil {
		return reconcile.Result{}, fmt.Errorf("cannot apply the Deployment: %w", err)
	}
	if err := r.client.Apply(ctx, service(site), fieldOwner, client.ForceOwnership); err != nil {
		return reconcile.Result{}, fmt.Errorf("cannot apply the Service: %w", err)
	}
	if err := r.reconcileIngress(ctx, site); err != nil {
		return reconcile.Result{}, fmt.Errorf("cannot reconcile the Ingress: %w", err)
	}
	return reconcile.Result{RequeueAfter: r.poll}, nil
}

func (r *reconciler) reconcileIngress(ctx context.Context, site *corev1.ConfigMap) error {
	if site.Data["host"] != "" {
		return r.client.Apply(ctx, ingress(site), fieldOwner, client.ForceOwnership)
	}
	unwanted := &networkingv1.Ingress{}
	err := r.client.Get(ctx, client.ObjectKeyFromObject(site), unwanted)
	if err == nil && metav1.IsControlledBy(unwanted, site) {
		err = r.client.Delete(ctx, unwanted, client.Preconditions{UID: &unwanted.UID})
	}
	return client.IgnoreNotFound(err)
}
