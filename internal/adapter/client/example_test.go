package client_test

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	clientadapter "github.com/statusquo/statusquo/internal/adapter/client"
	"github.com/statusquo/statusquo/internal/engine"
)

func ExampleWrap() {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}}
	c := clientadapter.Wrap(fake.NewClientBuilder().WithObjects(pod).Build())
	c.Engine.Status = engine.ResolveStatus(nil, false)

	ctx := context.Background()
	for range 2 {
		_ = c.Get(ctx, client.ObjectKeyFromObject(pod), pod)
		pod.Status.Phase = corev1.PodRunning
		err := c.Status().Update(ctx, pod)
		fmt.Println(pod.ResourceVersion, err) // The fake client gives each write a new version.
	}
	_, canWatch := c.WithInterfaces().(client.WithWatch)
	fmt.Println("can watch:", canWatch)
	// Output:
	// 1000 <nil>
	// 1000 <nil>
	// can watch: true
}
