// Command operator runs the controller of package site on the cluster that
// -kubeconfig, KUBECONFIG or ~/.kube/config names, and logs each write that
// statusquo sends or skips:
//
//	kubectl apply -f examples/operator/site.yaml
//	go run ./examples/operator
//
// With STATUSQUO_MODE=observe every write is sent, and the log shows those that need not be.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/examples/operator/site"
)

func main() {
	namespace := flag.String("namespace", "default", "The namespace to serve.")
	poll := flag.Duration("poll", 5*time.Second, "How often to visit a site when nothing changes; 0 for never.")
	flag.Parse()
	// The level is logr's V(1), at which statusquo explains itself.
	log.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.Level(-1)})))

	if err := run(signals.SetupSignalHandler(), *namespace, *poll); err != nil {
		fmt.Fprintln(os.Stderr, "operator:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, namespace string, poll time.Duration) error {
	cfg, err := config.GetConfig()
	if err != nil {
		return err
	}
	mgr, err := manager.New(cfg, manager.Options{
		Cache:   cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}},
		Metrics: metricsserver.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	mgr = statusquo.Wrap(mgr)
	if err := site.Setup(mgr, poll); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
