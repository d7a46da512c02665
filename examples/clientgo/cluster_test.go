//go:build cluster

package main

import (
	"bytes"
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/statusquo/statusquo/internal/testcluster"
)

// A tally reads the controller's log. The controller has one worker, so a pass's writes come before its last line.
type tally struct {
	mu sync.Mutex
	// writes has the number of writes in each pass that has succeeded.
	writes  []int
	current int
}

func (t *tally) Write(line []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if bytes.Contains(line, []byte("msg=Sending")) {
		t.current++
	} else if bytes.Contains(line, []byte("msg=Synced")) {
		t.writes, t.current = append(t.writes, t.current), 0
	}
	return len(line), nil
}

func (t *tally) passes() []int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.writes
}

func TestClusterOneLineEndsTheWritesAndDriftIsStillRepaired(t *testing.T) {
	cluster := testcluster.Start(t)
	user := kubernetes.NewForConfigOrDie(cluster.Config)
	for mode, writesPerResync := range map[string]int{"off": 1, "on": 0} {
		t.Run(mode, func(t *testing.T) {
			t.Setenv("STATUSQUO_MODE", mode)
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			must := func(_ any, err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			await := func(what string, done func() bool) {
				t.Helper()
				if wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return done(), nil }) != nil {
					t.Fatalf("Waited a minute for %s", what)
				}
			}
			namespace := "mode-" + mode
			must(user.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{}))
			must(user.CoreV1().ConfigMaps(namespace).Create(ctx, &corev1.ConfigMap{
				ObjectMeta: metav1.ObjectMeta{Name: "hello", Labels: map[string]string{label: "true"}},
				Data:       map[string]string{"image": "nginx"},
			}, metav1.CreateOptions{}))

			var log tally
			done := make(chan error, 1)
			go func() {
				done <- run(ctx, rest.CopyConfig(cluster.Config), slog.New(slog.NewTextHandler(&log, nil)), namespace, time.Second)
			}()

			deployments := user.AppsV1().Deployments(namespace)
			checkSettles := func() {
				t.Helper()
				await("the Deployment to have the ConfigMap's image", func() bool {
					d, err := deployments.Get(ctx, "hello", metav1.GetOptions{})
					return err == nil && d.Spec.Template.Spec.Containers[0].Image == "nginx"
				})
				// One pass may still be making the change, and the next shows that a repeat changes nothing.
				first := len(log.passes()) + 2
				await("three more passes", func() bool { return len(log.passes()) >= first+3 })
				for _, writes := range log.passes()[first:] {
					if writes != writesPerResync {
						t.Fatalf("The passes sent %v writes, want %d each from index %d on", log.passes(), writesPerResync, first)
					}
				}
			}
			checkSettles()
			drift := `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"edited-by-hand"}]`
			must(deployments.Patch(ctx, "hello", types.JSONPatchType, []byte(drift), metav1.PatchOptions{}))
			checkSettles()
			t.Logf("Writes in each pass: %v", log.passes())

			stop()
			must(nil, <-done)
		})
	}
}
