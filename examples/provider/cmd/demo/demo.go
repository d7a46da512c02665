package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/statusquo/statusquo/examples/provider/crds"
	"github.com/statusquo/statusquo/internal/testservers/apiserver"
)

const (
	progressLines = 4
	// Crossplane's longest backoff is a minute.
	recoveryTimeout = 90 * time.Second
)

// A timing says that runs are counted during window, which starts after warmUp. On a
// slow machine the warm-up lasts longer: until the first burst under statusquo is over.
type timing struct{ warmUp, window time.Duration }

// A demo shows the failures, the busy loops, and then a handler without a manager.
type demo struct {
	out                 io.Writer
	failures, busyLoops timing
	// outage is how long S3 denies access to the handler.
	outage time.Duration
}

func (d demo) play(ctx context.Context) error {
	fmt.Fprintln(d.out, "Starting a Kubernetes API server and S3 endpoints.")
	server, err := apiserver.Start()
	if err != nil {
		return err
	}
	defer server.Stop()
	if err := server.InstallCRDs(ctx, crds.Bucket()); err != nil {
		return err
	}

	if err := d.showFailures(ctx, server); err != nil {
		return err
	}
	if err := d.showLearning(ctx, server); err != nil {
		return err
	}
	if err := d.showBusyLoops(ctx, server); err != nil {
		return err
	}
	return d.showHandler(ctx, server)
}

func (d demo) showFailures(ctx context.Context, server *apiserver.Server) error {
	printIntroduction(d.out, failuresIntroduction, failures)
	runs, err := startRuns(ctx, server, failures, asIs, withPredicate, withStatusquo)
	defer stopAll(runs)
	if err != nil {
		return err
	}
	if err := d.measure(ctx, d.failures, runs); err != nil {
		return err
	}
	fmt.Fprint(d.out, failuresConclusion)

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

func (d demo) showBusyLoops(ctx context.Context, server *apiserver.Server) error {
	printIntroduction(d.out, busyLoopsIntroduction, busyLoops)
	runs, err := startRuns(ctx, server, busyLoops, asIs, withStatusquo)
	defer stopAll(runs)
	if err != nil {
		return err
	}
	if err := d.measure(ctx, d.busyLoops, runs); err != nil {
		return err
	}
	fmt.Fprint(d.out, busyLoopsConclusion)
	return nil
}

// startRuns starts each scenario in each variant. After an error, too, the caller
// must stop the runs that it returns.
func startRuns(ctx context.Context, server *apiserver.Server, scenarios []scenario, variants ...variant) (runs []*run, err error) {
	for _, s := range scenarios {
		for _, v := range variants {
			namespace := strings.ReplaceAll(s.name+" "+string(v), " ", "-")
			r, err := startRun(ctx, server, namespace, s, v)
			if err != nil {
				return runs, fmt.Errorf("cannot start the run %s: %w", namespace, err)
			}
			runs = append(runs, r)
		}
	}
	// At once, because the server delays each create while a CRD is new.
	var creates errgroup.Group
	for _, r := range runs {
		creates.Go(func() error { return r.createBuckets(ctx) })
	}
	return runs, creates.Wait()
}

func stopAll(runs []*run) {
	for _, r := range runs {
		r.stop()
	}
}

// warmUp waits for at least the given time, and until the runs under statusquo have
// been nearly idle for a while. It returns how long that took. One second would not do,
// since a busy machine can stall them for that long.
func warmUp(ctx context.Context, atLeast time.Duration, runs []*run) (waited time.Duration, err error) {
	const fewReconciles, while, longest = 5, 3 * time.Second, 2 * time.Minute
	for before := int64(0); waited < longest; {
		if err := sleep(ctx, while); err != nil {
			return 0, err
		}
		var reconciles int64
		for _, r := range runs {
			if r.variant == withStatusquo {
				reconciles += r.reconciles.Load()
			}
		}
		if waited += while; waited >= atLeast && reconciles-before <= fewReconciles {
			break
		}
		before = reconciles
	}
	return waited, nil
}

// measure prints what each run does during the window.
func (d demo) measure(ctx context.Context, t timing, runs []*run) error {
	var err error
	if t.warmUp, err = warmUp(ctx, t.warmUp, runs); err != nil {
		return err
	}
	start := time.Now()
	before := make([]counts, len(runs))
	for i, r := range runs {
		before[i] = r.counts()
	}

	printProgressHeader(d.out, runs)
	counted := make([]counts, len(runs))
	for line := range time.Duration(progressLines) {
		elapsed := t.window * (line + 1) / progressLines
		if err := sleep(ctx, time.Until(start.Add(elapsed))); err != nil {
			return err
		}
		for i, r := range runs {
			counted[i] = r.counts().minus(before[i])
		}
		printProgress(d.out, elapsed, counted)
	}
	printTable(d.out, t, runs, counted)
	return nil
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
			return fmt.Errorf("%s, %s: not Ready after %v: %s", r.scenario.name, r.variant, recoveryTimeout, r.condition(xpv2.TypeSynced).Message)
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
