// Command clientgo is a controller made of client-go alone: an informer, a work queue
// and a clientset. It keeps a Deployment for each ConfigMap with the label example.com/web,
// on the cluster that KUBECONFIG or ~/.kube/config names:
//
//	kubectl create configmap hello --from-literal image=nginx
//	kubectl label configmap hello example.com/web=true
//	go run ./examples/clientgo
//	curl localhost:8080/metrics
//
// Like many controllers, it updates the Deployment on every resync. With -bug=restamp or
// -bug=requeue it also loops. Two lines in the function run, the calls of clientgo.WrapConfig
// and clientgo.WrapQueue, end all of that. Set STATUSQUO_MODE=off to see it without them.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/workqueue"

	"github.com/statusquo/statusquo/clientgo"
)

var (
	namespace      = flag.String("namespace", "default", "The namespace to serve.")
	resync         = flag.Duration("resync", 5*time.Second, "How often to visit a ConfigMap when nothing changes.")
	metricsAddress = flag.String("metrics-address", "localhost:8080", "Where to serve metrics.")
	bug            = flag.String("bug", "", "A loop to fall into: restamp or requeue.")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "clientgo:", err)
		os.Exit(1)
	}
}

func run() error {
	if *bug != "" && *bug != restamp && *bug != requeue {
		return fmt.Errorf("-bug is %q; want %s or %s", *bug, restamp, requeue)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := serveMetrics(ctx); err != nil {
		return err
	}

	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{})
	cfg, err := loader.ClientConfig()
	if err != nil {
		return err
	}
	cfg.QPS = -1 // As in controller-runtime, only the server limits requests.
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return writeLogger{next} })
	queue := workqueue.NewTypedRateLimitingQueueWithConfig(
		workqueue.DefaultTypedControllerRateLimiter[cache.ObjectName](),
		workqueue.TypedRateLimitingQueueConfig[cache.ObjectName]{Name: "web"})

	cfg = clientgo.WrapConfig(cfg)
	queue = clientgo.WrapQueue(queue)

	clientset, err := kubernetes.NewForConfig(cfg)
	if err != nil {
		return err
	}
	return runController(ctx, clientset, queue)
}

// serveMetrics serves in the background until ctx ends.
func serveMetrics(ctx context.Context) error {
	listener, err := net.Listen("tcp", *metricsAddress)
	if err != nil {
		return fmt.Errorf("cannot serve metrics: %w", err)
	}
	server := &http.Server{Handler: metricsHandler(), ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("Cannot serve metrics", "error", err)
		}
	}()
	slog.Info("Serving metrics", "address", listener.Addr())
	return nil
}

// A writeLogger lies beneath statusquo, and so shows the writes that reach the server.
type writeLogger struct{ next http.RoundTripper }

func (w writeLogger) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet {
		slog.Info("Sending", "method", req.Method, "path", req.URL.Path)
	}
	return w.next.RoundTrip(req)
}
