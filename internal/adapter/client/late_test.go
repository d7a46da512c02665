package client_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	clientadapter "github.com/statusquo/statusquo/internal/adapter/client"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
)

const firstFailure, sameFailure = "bad pointer 0xc000123456", "bad pointer 0xc000abcdef"

// withLateWrite returns a wrapped client, and a Pod whose status it has just deferred.
func withLateWrite(t *testing.T) (*clientadapter.Client, *corev1.Pod) {
	t.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web", UID: "uid"}}
	c := clientadapter.Wrap(fake.NewClientBuilder().WithObjects(pod).Build())
	c.Engine = engine.Engine{Ledger: &ledger.Ledger{}, Status: engine.ResolveStatus(nil, false)}
	for _, message := range []string{firstFailure, sameFailure} {
		pod = get(t, c, pod)
		pod.Status.Message = message
		if err := c.Status().Update(t.Context(), pod); err != nil {
			t.Fatal(err)
		}
	}
	if got := get(t, c.Client, pod).Status.Message; got != firstFailure {
		t.Fatalf("%q is stored, so nothing was deferred", got)
	}
	return c, pod
}

func get(t *testing.T, c client.Client, named *corev1.Pod) *corev1.Pod {
	t.Helper()
	pod := &corev1.Pod{}
	if err := c.Get(t.Context(), client.ObjectKeyFromObject(named), pod); err != nil {
		t.Fatal(err)
	}
	return pod
}

func TestALateWriteCausesNoConflict(t *testing.T) {
	locked := func(pod *corev1.Pod) client.Patch {
		return client.MergeFromWithOptions(pod.DeepCopy(), client.MergeFromWithOptimisticLock{})
	}
	named := func(pod *corev1.Pod) *corev1.Pod {
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
	}
	writes := map[string]func(context.Context, client.Client, *corev1.Pod) error{
		"Update": func(ctx context.Context, c client.Client, pod *corev1.Pod) error {
			return c.Update(ctx, pod)
		},
		"UpdateWithRawOptions": func(ctx context.Context, c client.Client, pod *corev1.Pod) error {
			return c.Update(ctx, pod, &client.UpdateOptions{Raw: &metav1.UpdateOptions{}})
		},
		"PatchWithRawOptions": func(ctx context.Context, c client.Client, pod *corev1.Pod) error {
			return c.Patch(ctx, pod, locked(pod), &client.PatchOptions{Raw: &metav1.PatchOptions{}})
		},
		"UpdateOfAnotherSubresource": func(ctx context.Context, c client.Client, pod *corev1.Pod) error {
			return c.SubResource("resize").Update(ctx, pod)
		},
		"PatchOfAnotherSubresource": func(ctx context.Context, c client.Client, pod *corev1.Pod) error {
			return c.SubResource("resize").Patch(ctx, pod, locked(pod))
		},
		"UpdateWithItsOwnBody": func(ctx context.Context, c client.Client, pod *corev1.Pod) error {
			return c.SubResource("resize").Update(ctx, named(pod), client.WithSubResourceBody(pod))
		},
		"PatchWithItsOwnBody": func(ctx context.Context, c client.Client, pod *corev1.Pod) error {
			return c.SubResource("resize").Patch(ctx, named(pod), locked(pod), client.WithSubResourceBody(pod))
		},
		"Delete": func(ctx context.Context, c client.Client, pod *corev1.Pod) error {
			return c.Delete(ctx, pod, client.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion})
		},
	}
	for name, write := range writes {
		for when, wait := range map[string]time.Duration{"Waiting": 0, "Sent": time.Minute} {
			t.Run(name+"/"+when, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					c, pod := withLateWrite(t)
					time.Sleep(wait)
					if err := write(t.Context(), c, pod); err != nil {
						t.Error(err)
					}
				})
			})
		}
		t.Run(name+"/ThenAForeignWrite", func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, pod := withLateWrite(t)
				time.Sleep(time.Minute)
				if err := c.Client.Update(t.Context(), get(t, c.Client, pod)); err != nil {
					t.Fatal(err)
				}
				if err := write(t.Context(), c, pod); !apierrors.IsConflict(err) {
					t.Errorf("Got %v, want a Conflict with the foreign write", err)
				}
			})
		})
	}
}

func TestALateWriteOutlivesADeleteThatLeavesItsObject(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, pod := withLateWrite(t)
		dryRun := clientadapter.Wrap(client.NewDryRunClient(c.Client))
		dryRun.Engine.Ledger = c.Engine.Ledger
		if err := dryRun.Delete(t.Context(), pod); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute)
		if got := get(t, c.Client, pod).Status.Message; got != sameFailure {
			t.Errorf("%q is stored, want %q", got, sameFailure)
		}
	})
}
