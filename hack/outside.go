//go:build ignore

// This is the user's program that test-outside.sh builds around the README's
// first example. It needs no cluster.
package main

import (
	"context"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/statusquo/statusquo"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}}
	mgr, err := ctrl.NewManager(&rest.Config{Host: "http://127.0.0.1:1"}, ctrl.Options{
		NewClient: func(*rest.Config, client.Options) (client.Client, error) {
			return fake.NewClientBuilder().WithObjects(pod).Build(), nil
		},
	})
	if err != nil {
		return err
	}

	// README EXAMPLE

	var versions []string
	for _, message := range []string{"bad pointer 0xc000123456", "bad pointer 0xc000abcdef", "access denied"} {
		if err := mgr.GetClient().Get(ctx, client.ObjectKeyFromObject(pod), pod); err != nil {
			return err
		}
		pod.Status.Message = message
		if err := mgr.GetClient().Status().Update(ctx, pod); err != nil {
			return err
		}
		versions = append(versions, pod.ResourceVersion)
	}
	if versions[0] != versions[1] || versions[1] == versions[2] {
		return fmt.Errorf("want the noise skipped and the news written, but the versions are %v", versions)
	}
	fmt.Println("The noise was skipped, and the news was written.")
	return nil
}
