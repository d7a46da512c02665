package statusquo_test

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/statusquo/statusquo"
)

func ExampleWrap() {
	mgr := statusquo.Wrap(newManager())

	// A reconciler, which is as it was before.
	reconcile := func(ctx context.Context, failure string) error {
		var pod corev1.Pod
		if err := mgr.GetClient().Get(ctx, podKey, &pod); err != nil {
			return err
		}
		pod.Status.Message = failure
		err := mgr.GetClient().Status().Update(ctx, &pod)
		fmt.Println("version", pod.ResourceVersion)
		return err
	}
	for _, failure := range []string{"bad pointer 0xc000123456", "bad pointer 0xc000abcdef", "access denied"} {
		if err := reconcile(context.Background(), failure); err != nil {
			panic(err)
		}
	}
	// Output:
	// version 1000
	// version 1000
	// version 1001
}
