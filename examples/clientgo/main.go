// Command clientgo is a controller made of client-go alone: an informer, a work queue
// and a clientset. It keeps a Deployment for each ConfigMap with the label example.com/web,
// on the cluster that KUBECONFIG or ~/.kube/config names:
//
//	kubectl create configmap hello --from-literal image=nginx
//	kubectl label configmap hello example.com/web=true
//	go run ./examples/clientgo
//
// Like many controllers, it updates the Deployment on every resync. One line, the call
// of statusquo.WrapConfig, keeps those updates from being sent while they change nothing.
// Run it with STATUSQUO_MODE=off to see it without that line.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/statusquo/statusquo"
)

func main() {
	namespace := flag.String("namespace", "default", "The namespace to serve.")
	resync := flag.Duration("resync", 5*time.Second, "How often to visit a ConfigMap when nothing changes.")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	cfg, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}).ClientConfig()
	if err == nil {
		err = run(ctx, cfg, slog.Default(), *namespace, *resync)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "clientgo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, cfg *rest.Config, log *slog.Logger, namespace string, resync time.Duration) error {
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return writeLogger{next, log} })

	cfg = statusquo.WrapConfig(cfg)

	clientset, err := kubernetes.NewForConfig(cfg)
	if err != nil {
		return err
	}
	return runController(ctx, clientset, log, namespace, resync)
}

// A writeLogger lies beneath statusquo, and so shows the writes that reach the server.
type writeLogger struct {
	next http.RoundTripper
	log  *slog.Logger
}

func (w writeLogger) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet {
		w.log.Info("Sending", "method", req.Method, "path", req.URL.Path)
	}
	return w.next.RoundTrip(req)
}
