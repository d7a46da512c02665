package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/statusquo/statusquo/examples/provider/crds"
	"github.com/statusquo/statusquo/examples/provider/local/apiserver"
)

const (
	progressLines = 4
	// Crossplane's longest backoff is a minute.
	recoveryTimeout = 90 * time.Second
)

// A demo counts what its runs do during window, which starts after warmUp.
type demo struct {
	out            io.Writer
	warmUp, window time.Duration
}

func (d demo) play(ctx context.Context) error {
	fmt.Fprintln(d.out, "Starting a Kubernetes API server, and S3 endpoints that deny access.")
	server, err := apiserver.Start()
	if err != nil {
		return err
	}
	defer server.Stop()
	if err := server.InstallCRDs(ctx, crds.Bucket()); err != nil {
		return err
	}

	var runs []*run
	for _, n := range []noise{requestIDs, randomWords} {
		for _, v := range []variant{asIs, withPredicate, withStatusquo} {
			r, err := startRun(ctx, server, fmt.Sprintf("run-%d", len(runs)), n, v)
			if err != nil {
				return fmt.Errorf("cannot start the run %q: %w", v, err)
			}
			defer r.stop()
			runs = append(runs, r)
		}
	}
	printIntroduction(d.out)

	// At once, because the server delays each create while a CRD is new.
	var creates errgroup.Group
	for _, r := range runs {
		creates.Go(func() error { return r.createBucket(ctx) })
	}
	if err := creates.Wait(); err != nil {
		return err
	}

	counted, err := d.measure(ctx, runs)
	if err != nil {
		return err
	}
	printTable(d.out, d.window, d.warmUp, runs, counted)

	var wrapped []*run
	for _, r := range runs {
		if r.variant == withStatusquo {
			wrapped = append(wrapped, r)
		} else {
			r.stop()
		}
	}
	printCondition(d.out, wrapped[0].condition(xpv2.TypeSynced))
	return d.liftDenial(ctx, wrapped)
}

// measure returns what each run did during the window.
func (d demo) measure(ctx context.Context, runs []*run) ([]counts, error) {
	if err := sleep(ctx, d.warmUp); err != nil {
		return nil, err
	}
	start := time.Now()
	before := make([]counts, len(runs))
	for i, r := range runs {
		before[i] = r.counts()
	}

	printProgressHeader(d.out, runs)
	counted := make([]counts, len(runs))
	for line := range time.Duration(progressLines) {
		elapsed := d.window * (line + 1) / progressLines
		if err := sleep(ctx, time.Until(start.Add(elapsed))); err != nil {
			return nil, err
		}
		for i, r := range runs {
			counted[i] = r.counts().minus(before[i])
		}
		printProgress(d.out, elapsed, counted)
	}
	return counted, nil
}

// liftDenial allows access and reports each Bucket as it becomes Ready.
func (d demo) liftDenial(ctx context.Context, runs []*run) error {
	fmt.Fprintln(d.out, "\nS3 now allows access. The Buckets under statusquo recover at their next retry:")
	for _, r := range runs {
		r.s3.Allow()
	}
	start := time.Now()
	for waiting := slices.Clone(runs); len(waiting) > 0; {
		if time.Since(start) > recoveryTimeout {
			r := waiting[0]
			return fmt.Errorf("%s, %s: not Ready after %v: %s", r.noise.name, r.variant, recoveryTimeout, r.condition(xpv2.TypeSynced).Message)
		}
		if err := sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
		waiting = slices.DeleteFunc(waiting, func(r *run) bool {
			ready := r.condition(xpv2.TypeReady).Status == corev1.ConditionTrue
			if ready {
				printReady(d.out, r, time.Since(start))
			}
			return ready
		})
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
