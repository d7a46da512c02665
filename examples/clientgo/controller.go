package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appsinformers "k8s.io/client-go/informers/apps/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	appslisters "k8s.io/client-go/listers/apps/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// label marks the ConfigMaps that ask for a Deployment, and the Deployments made for them.
const label = "example.com/web"

// A controller knows nothing of statusquo.
type controller struct {
	clientset   kubernetes.Interface
	configMaps  corelisters.ConfigMapLister
	deployments appslisters.DeploymentLister
}

// runController returns once ctx has ended.
func runController(ctx context.Context, clientset kubernetes.Interface, queue workqueue.TypedRateLimitingInterface[cache.ObjectName]) error {
	labelled := func(options *metav1.ListOptions) { options.LabelSelector = label }
	configMaps := coreinformers.NewFilteredConfigMapInformer(clientset, *namespace, *resync, nil, labelled)
	deployments := appsinformers.NewFilteredDeploymentInformer(clientset, *namespace, 0, nil, labelled)
	c := controller{clientset, corelisters.NewConfigMapLister(configMaps.GetIndexer()), appslisters.NewDeploymentLister(deployments.GetIndexer())}

	context.AfterFunc(ctx, queue.ShutDown)
	// A Deployment has the name of its ConfigMap, so one handler serves both.
	enqueue := func(obj any) {
		if name, err := cache.DeletionHandlingObjectToName(obj); err == nil {
			queue.Add(name)
		}
	}
	handler := cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, obj any) { enqueue(obj) }, DeleteFunc: enqueue}
	for _, informer := range []cache.SharedIndexInformer{configMaps, deployments} {
		if _, err := informer.AddEventHandler(handler); err != nil {
			return err
		}
		go informer.RunWithContext(ctx)
	}
	if !cache.WaitForCacheSync(ctx.Done(), configMaps.HasSynced, deployments.HasSynced) {
		return errors.New("stopped before the caches had synced")
	}

	for {
		name, shutDown := queue.Get()
		if shutDown {
			return nil
		}
		if err := c.sync(ctx, name); err != nil {
			slog.Error("Cannot sync", "name", name, "error", err)
			queue.AddRateLimited(name)
		} else {
			slog.Info("Synced", "name", name)
			queue.Forget(name)
		}
		if *bug == requeue {
			queue.AddAfter(name, time.Millisecond)
		}
		queue.Done(name)
	}
}

func (c controller) sync(ctx context.Context, name cache.ObjectName) error {
	configMap, err := c.configMaps.ConfigMaps(name.Namespace).Get(name.Name)
	if apierrors.IsNotFound(err) {
		return nil // The garbage collector removes the Deployment.
	} else if err != nil {
		return err
	}
	desired := deploymentFor(configMap)
	client := c.clientset.AppsV1().Deployments(name.Namespace)

	existing, err := c.deployments.Deployments(name.Namespace).Get(name.Name)
	if apierrors.IsNotFound(err) {
		_, err = client.Create(ctx, desired, metav1.CreateOptions{})
		return err
	} else if err != nil {
		return err
	}
	// The stored template is full of defaults, so it never equals the desired one,
	// and a comparison here would not save the update.
	updated := existing.DeepCopy()
	updated.Spec.Template = desired.Spec.Template
	updated, err = client.Update(ctx, updated, metav1.UpdateOptions{})
	if err == nil && *bug == restamp {
		return c.stamp(ctx, updated)
	}
	return err
}

func deploymentFor(configMap *corev1.ConfigMap) *appsv1.Deployment {
	labels := map[string]string{label: configMap.Name}
	owner := metav1.NewControllerRef(configMap, corev1.SchemeGroupVersion.WithKind("ConfigMap"))
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: configMap.Namespace, Name: configMap.Name, Labels: labels, OwnerReferences: []metav1.OwnerReference{*owner}},
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: configMap.Data["image"]}}},
			},
		},
	}
}
