package informer_test

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/internal/adapter/informer"
	"github.com/statusquo/statusquo/internal/brake"
	"github.com/statusquo/statusquo/internal/perkind"
)

// podCache has one informer, which is client-go's.
type podCache struct{ cache.Cache }

func (podCache) GetInformer(context.Context, client.Object, ...cache.InformerGetOption) (cache.Informer, error) {
	return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{}, &corev1.Pod{}, 0, nil), nil
}

type printer struct{}

func (printer) InformerStarted(obj client.Object) { fmt.Printf("watching %T\n", obj) }
func (printer) InformerRemoved(client.Object)     {}
func (printer) Delivered(client.Object)           {}

func ExampleCache_WithInterfaces() {
	wrapped := informer.New(podCache{}, informer.Config{
		Brake: brake.New(brake.Config{Limits: perkind.Resolve(brake.Defaults, nil)}), Scheme: scheme.Scheme, Observer: printer{},
	}).WithInterfaces()

	pods, _ := wrapped.GetInformer(context.Background(), &corev1.Pod{})
	_, shared := pods.(toolscache.SharedIndexInformer)
	fmt.Printf("%T is a SharedIndexInformer: %v\n", pods, shared)
	// Output:
	// watching *v1.Pod
	// *informer.clientGoWrapper is a SharedIndexInformer: true
}
