//go:build cluster

package conformance_test

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	appsinformers "k8s.io/client-go/informers/apps/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The routes through a clientset made from a wrapped config.
var (
	jsonClientset     = clientsetRoute("JSONClientset", runtime.ContentTypeJSON, false)
	jsonInformer      = clientsetRoute("JSONInformer", runtime.ContentTypeJSON, true)
	protobufClientset = clientsetRoute("ProtobufClientset", runtime.ContentTypeProtobuf, false)
	protobufInformer  = clientsetRoute("ProtobufInformer", runtime.ContentTypeProtobuf, true)
)

func clientsetRoute(name, contentType string, hasInformer bool) route {
	return route{name: name, only: deployments, connect: func(r *run) {
		cfg := r.config()
		cfg.ContentType, cfg.AcceptContentTypes = contentType, contentType
		clientset := kubernetes.NewForConfigOrDie(cfg)
		c := clientset.AppsV1().Deployments(r.key.Namespace)
		api := clientGoAPI{
			get: func(ctx context.Context) (runtime.Object, error) { return c.Get(ctx, r.key.Name, metav1.GetOptions{}) },
			update: func(ctx context.Context, obj client.Object, options metav1.UpdateOptions, subresource ...string) (runtime.Object, error) {
				d := &appsv1.Deployment{}
				r.must(r.env.Scheme.Convert(obj, d, nil))
				if len(subresource) > 0 {
					return c.UpdateStatus(ctx, d, options)
				}
				return c.Update(ctx, d, options)
			},
			patch: func(ctx context.Context, t types.PatchType, data []byte, options metav1.PatchOptions, subresource ...string) (runtime.Object, error) {
				return c.Patch(ctx, r.key.Name, t, data, options, subresource...)
			},
		}
		if hasInformer {
			api.get = r.getFrom(appsinformers.NewDeploymentInformer(clientset, r.key.Namespace, 0, nil))
		}
		r.use(api.asClient(r, cfg))
	}}
}
