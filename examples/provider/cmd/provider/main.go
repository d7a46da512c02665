// Command provider is a Crossplane provider for S3 buckets. It finds its cluster
// by kubeconfig, and its region and credentials as every AWS SDK does.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"os"
	"time"

	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	"github.com/crossplane/crossplane-runtime/v2/pkg/ratelimiter"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/examples/provider/apis/v1alpha1"
	"github.com/statusquo/statusquo/examples/provider/internal/bucket"
)

type settings struct {
	endpoint         string
	metricsAddress   string
	pollInterval     time.Duration
	maxReconcileRate int
}

func main() {
	var s settings
	flag.StringVar(&s.endpoint, "s3-endpoint", "", "URL of an S3-compatible server; empty means AWS")
	flag.StringVar(&s.metricsAddress, "metrics-bind-address", "0", `address to serve metrics on; "0" means none`)
	flag.DurationVar(&s.pollInterval, "poll", time.Minute, "how often a healthy bucket is checked for drift")
	flag.IntVar(&s.maxReconcileRate, "max-reconcile-rate", 100, "most reconciles per second, over all Buckets")
	debug := flag.Bool("debug", false, "log at debug level")
	flag.Parse()
	ctrl.SetLogger(zap.New(zap.UseDevMode(*debug)))

	if err := run(ctrl.SetupSignalHandler(), s); err != nil {
		fmt.Fprintln(os.Stderr, "provider:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, s settings) error {
	if err := s.validate(); err != nil {
		return err
	}
	cloud, err := newS3Client(ctx, s.endpoint)
	if err != nil {
		return err
	}
	cluster, err := ctrl.GetConfig()
	if err != nil {
		return fmt.Errorf("cannot find a cluster: %w", err)
	}
	mgr, err := ctrl.NewManager(ratelimiter.LimitRESTConfig(cluster, s.maxReconcileRate), ctrl.Options{
		Metrics: metricsserver.Options{BindAddress: s.metricsAddress},
	})
	if err != nil {
		return fmt.Errorf("cannot create the manager: %w", err)
	}

	mgr = statusquo.Wrap(mgr) // The one line.

	if err := v1alpha1.AddToScheme(mgr.GetScheme()); err != nil {
		return err
	}
	err = bucket.Setup(mgr, controller.Options{
		Logger:                  logging.NewLogrLogger(ctrl.Log),
		GlobalRateLimiter:       ratelimiter.NewGlobal(s.maxReconcileRate),
		MaxConcurrentReconciles: s.maxReconcileRate,
		PollInterval:            s.pollInterval,
	}, cloud)
	if err != nil {
		return fmt.Errorf("cannot set up the Bucket controller: %w", err)
	}
	return mgr.Start(ctx)
}

func (s settings) validate() error {
	if s.pollInterval <= 0 {
		return fmt.Errorf("-poll must be positive, not %v", s.pollInterval)
	}
	if s.maxReconcileRate <= 0 {
		return fmt.Errorf("-max-reconcile-rate must be positive, not %d", s.maxReconcileRate)
	}
	if s.endpoint != "" {
		u, err := url.Parse(s.endpoint)
		if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
			return fmt.Errorf("-s3-endpoint must be an http or https URL, not %q", s.endpoint)
		}
	}
	return nil
}

func newS3Client(ctx context.Context, endpoint string) (*s3.Client, error) {
	cfg, err := awsconfig.LoadDefaultConfig(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot load the AWS configuration: %w", err)
	}
	if cfg.Region == "" {
		return nil, errors.New("no region: set AWS_REGION")
	}
	return s3.NewFromConfig(cfg, func(o *s3.Options) {
		if endpoint != "" {
			o.BaseEndpoint = &endpoint
			o.UsePathStyle = true // Few other servers have a host name for each bucket.
		}
	}), nil
}
