package dependent_test

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/statusquo/statusquo/dependent"
)

func ExampleWrapClient() {
	ctx := context.Background()
	server := newServer() // In a controller, this is mgr.GetClient().
	c := dependent.WrapClient(server)

	// A skip needs the object as it is now, so the controller must be seen to read its kind.
	_ = c.Get(ctx, client.ObjectKey{Namespace: "default", Name: "theme"}, &corev1.ConfigMap{})

	for _, color := range []string{"blue", "blue", "blue", "red"} {
		desired := corev1ac.ConfigMap("theme", "default").WithData(map[string]string{"color": color})
		if err := c.Apply(ctx, desired, client.FieldOwner("example")); err != nil {
			fmt.Println(err)
		}
		fmt.Printf("applied %s, requests so far: %d\n", color, server.writes)
	}
	// Output:
	// applied blue, requests so far: 1
	// applied blue, requests so far: 1
	// applied blue, requests so far: 1
	// applied red, requests so far: 2
}

func ExampleTrustFor() {
	// This controller may write ConfigMaps, and never reads one.
	server := newServer()
	c := dependent.WrapClient(server, dependent.TrustFor(time.Minute))

	for range 3 {
		desired := corev1ac.ConfigMap("report", "default").WithData(map[string]string{"state": "done"})
		if err := c.Apply(context.Background(), desired, client.FieldOwner("example")); err != nil {
			fmt.Println(err)
		}
	}
	fmt.Println("requests:", server.writes)
	// Output: requests: 1
}

// Give the predicate to Owns, with builder.WithPredicates.
func ExampleChanged() {
	healthy := &appsv1.Deployment{Status: appsv1.DeploymentStatus{AvailableReplicas: 1}}
	rewritten := healthy.DeepCopy()
	rewritten.ResourceVersion = "2"
	failing := &appsv1.Deployment{Status: appsv1.DeploymentStatus{UnavailableReplicas: 1}}

	fmt.Println("a new version:", dependent.Changed().Update(event.UpdateEvent{ObjectOld: healthy, ObjectNew: rewritten}))
	failure := event.UpdateEvent{ObjectOld: healthy, ObjectNew: failing}
	fmt.Println("a failure:", dependent.Changed().Update(failure))
	fmt.Println("a failure, ignoring status:", dependent.Changed(dependent.IgnoreStatus()).Update(failure))
	// Output:
	// a new version: false
	// a failure: true
	// a failure, ignoring status: false
}

func ExampleIgnorePaths() {
	one, five := int32(1), int32(5)
	scaled := event.UpdateEvent{
		ObjectOld: &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: &one}},
		ObjectNew: &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: &five}},
	}
	fmt.Println(dependent.Changed(dependent.IgnorePaths("spec.replicas")).Update(scaled))
	// Output: false
}
