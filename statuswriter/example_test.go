package statuswriter_test

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/statusquo/statusquo/statuswriter"
)

func ExampleNew() {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}}
	c := fake.NewClientBuilder().WithObjects(pod).Build()

	status := statuswriter.New(c) // In place of c.Status().
	for _, message := range []string{
		"access denied, RequestID: 4442587FB7D0A2F9",
		"access denied, RequestID: 0A49CE4060975EAC",
		"no such bucket, RequestID: 318BC8BC148832E5",
	} {
		pod.Status.Message = message
		if err := status.Update(context.Background(), pod); err != nil {
			panic(err)
		}
		fmt.Println(pod.ResourceVersion, pod.Status.Message)
	}
	// Output:
	// 1000 access denied, RequestID: 4442587FB7D0A2F9
	// 1000 access denied, RequestID: 0A49CE4060975EAC
	// 1001 no such bucket, RequestID: 318BC8BC148832E5
}

func ExampleDiff() {
	stored := &corev1.Pod{Status: corev1.PodStatus{Phase: "Pending", Message: "bad pointer 0xc000123456"}}
	wanted := &corev1.Pod{Status: corev1.PodStatus{Phase: "Failed", Message: "bad pointer 0xc000abcdef"}}
	fmt.Println(statuswriter.Diff(stored, wanted))
	// Output: [status.phase] <nil>
}
