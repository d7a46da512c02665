package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/examples/provider/apis/v1alpha1"
	"github.com/statusquo/statusquo/internal/testservers/apiserver"
	"github.com/statusquo/statusquo/internal/testservers/s3server"
)

// A handler is a client-go controller with no queue, no timer and no retry. It calls S3 on
// each event of its Bucket, and writes the outcome to status. So after a failure, only the
// event of that write makes it try again.
type handler struct {
	buckets dynamic.ResourceInterface
	cloud   *s3.Client
	// tries holds the time of each call of S3, up to the first that succeeded.
	tries []time.Time
	// recovered is closed once that success is stored.
	recovered chan struct{}
}

func (h *handler) handle(ctx context.Context, bucket *unstructured.Unstructured) {
	select {
	case <-h.recovered:
		return
	default:
	}
	h.tries = append(h.tries, time.Now())
	condition := xpv2.ReconcileSuccess()
	_, failure := h.cloud.ListBuckets(ctx, &s3.ListBucketsInput{})
	if failure != nil {
		condition = xpv2.ReconcileError(failure)
	}
	patch, err := json.Marshal(map[string]any{"status": xpv2.NewConditionedStatus(condition)})
	if err == nil {
		_, err = h.buckets.Patch(ctx, bucket.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	}
	if err == nil && failure == nil {
		close(h.recovered)
	}
}

// run handles events until the handler has recovered. It calls started at the first event.
func (h *handler) run(ctx context.Context, started func()) error {
	ctx, cancel := context.WithTimeout(ctx, recoveryTimeout)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()

	source := &cache.ListWatch{
		ListWithContextFunc:  func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return h.buckets.List(ctx, o) },
		WatchFuncWithContext: h.buckets.Watch,
	}
	informer := cache.NewSharedInformer(source, &unstructured.Unstructured{}, 0)
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(obj any) {
			started()
			h.handle(ctx, obj.(*unstructured.Unstructured))
		},
		UpdateFunc: func(_, obj any) { h.handle(ctx, obj.(*unstructured.Unstructured)) },
	})
	if err != nil {
		return err
	}
	running.Go(func() { informer.RunWithContext(ctx) })
	select {
	case <-h.recovered:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the handler has not recovered after %d tries: %w", len(h.tries), ctx.Err())
	}
}

// playOutage runs a handler while S3 denies access for a time, and returns when it tried.
func playOutage(ctx context.Context, server *apiserver.Server, v variant, outage time.Duration) ([]time.Time, error) {
	cloud := s3server.Start()
	defer cloud.Stop()
	cloud.Deny(s3server.AccessDenied)

	cfg := server.Config()
	if v == withStatusquo {
		cfg = statusquo.WrapConfig(cfg)
	}
	kube, err := dynamic.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	namespace := "handler-" + strings.ReplaceAll(string(v), " ", "-")
	h := &handler{
		buckets:   kube.Resource(v1alpha1.BucketGVK.GroupVersion().WithResource("buckets")).Namespace(namespace),
		cloud:     cloud.Client(),
		recovered: make(chan struct{}),
	}
	bucket := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"forProvider": map[string]any{}}}}
	bucket.SetGroupVersionKind(v1alpha1.BucketGVK)
	bucket.SetName("photos")
	if _, err := h.buckets.Create(ctx, bucket, metav1.CreateOptions{}); err != nil {
		return nil, err
	}
	err = h.run(ctx, func() { time.AfterFunc(outage, cloud.Allow) })
	return h.tries, err
}

// playOutages plays the same outage as is and under statusquo, side by side.
func playOutages(ctx context.Context, server *apiserver.Server, outage time.Duration) (plain, wrapped []time.Time, err error) {
	var both errgroup.Group
	both.Go(func() (err error) {
		plain, err = playOutage(ctx, server, asIs, outage)
		return err
	})
	both.Go(func() (err error) {
		wrapped, err = playOutage(ctx, server, withStatusquo, outage)
		return err
	})
	err = both.Wait()
	return plain, wrapped, err
}

func (d demo) showHandler(ctx context.Context, server *apiserver.Server) error {
	fmt.Fprintf(d.out, handlerIntroduction, d.outage)
	plain, wrapped, err := playOutages(ctx, server, d.outage)
	if err != nil {
		return err
	}
	printOutage(d.out, asIs, plain)
	printOutage(d.out, withStatusquo, wrapped)
	fmt.Fprint(d.out, handlerConclusion)
	return nil
}

func printOutage(w io.Writer, v variant, tries []time.Time) {
	const mostListed = 6
	since := func(try time.Time) string { return fmt.Sprintf("%.1fs", try.Sub(tries[0]).Seconds()) }
	failed := tries[:len(tries)-1]
	when := ""
	if len(failed) <= mostListed {
		var times []string
		for _, try := range failed {
			times = append(times, since(try))
		}
		when = " (at " + strings.Join(times, ", ") + ")"
	}
	fmt.Fprintf(w, "  %-11s%d failed tries%s, recovered at %s\n", v, len(failed), when, since(tries[len(failed)]))
}
