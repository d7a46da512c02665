package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// applierVariable makes the test binary an applier. What the library knows belongs to the
// process, so controllers that must know nothing of each other need processes of their own.
const applierVariable = "FAULTS_APPLIER"

// An applier is a controller that applies one condition, with the present time, on each event.
type applier struct {
	Way        way
	Kubeconfig string
	Namespace  string
	Condition  string
}

func TestThreeProcessesThatEachApplyARestampedConditionSettle(t *testing.T) {
	// Beside the other tests, starting three processes would take too long.
	each(t, setup{ways: []way{wrap, wrapConfig}, alone: true}, func(r *rig) {
		informer, err := r.mgr.GetCache().GetInformer(r.ctx, &widget{})
		r.must(err)
		var versions atomic.Int64
		_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{UpdateFunc: func(any, any) { versions.Add(1) }})
		r.must(err)

		for _, condition := range []string{"Network", "Storage", "Compute"} {
			r.startApplier(applier{Way: r.way, Kubeconfig: r.Kubeconfig(), Namespace: r.Namespace, Condition: condition})
		}
		r.eventually("all three conditions", func() bool { return len(r.stored().Status.Conditions) == 3 })
		r.expectSettles(3*quickLoopWrites, func() int { return int(versions.Load()) })
	})
}

// startApplier runs a until the test ends.
func (r *rig) startApplier(a applier) {
	self, err := os.Executable()
	r.must(err)
	process := exec.Command(self)
	process.Env = append(os.Environ(), applierVariable+"="+toJSON(a))
	process.Stderr = os.Stderr
	input, err := process.StdinPipe()
	r.must(err)
	r.must(process.Start())
	r.t.Cleanup(func() {
		r.must(input.Close())
		r.must(process.Wait())
	})
}

// runApplier runs until its input is closed, which also happens if the test's process dies.
func runApplier() {
	go func() {
		var a applier
		err := json.Unmarshal([]byte(os.Getenv(applierVariable)), &a)
		if err == nil {
			err = a.run()
		}
		fmt.Fprintln(os.Stderr, "applier:", err)
		os.Exit(1)
	}()
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func (a applier) run() error {
	log.SetLogger(logr.Discard())
	cfg, err := clientcmd.BuildConfigFromFlags("", a.Kubeconfig)
	if err != nil {
		return err
	}
	cfg.QPS = -1
	if a.Way == wrapConfig {
		cfg = statusquo.WrapConfig(cfg)
	}
	scheme := runtime.NewScheme()
	if err := harness.AddToScheme(scheme); err != nil {
		return err
	}
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(harness.WidgetGVK, meta.RESTScopeNamespace)
	mgr, err := manager.New(cfg, manager.Options{
		Scheme:         scheme,
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return mapper, nil },
		Metrics:        metricsserver.Options{BindAddress: "0"},
		Cache:          cache.Options{DefaultNamespaces: map[string]cache.Config{a.Namespace: {}}},
	})
	if err != nil {
		return err
	}
	if a.Way == wrap {
		mgr = statusquo.Wrap(mgr)
	}
	pass := func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		w := &widget{}
		if err := mgr.GetClient().Get(ctx, req.NamespacedName, w); err != nil {
			return reconcile.Result{}, err
		}
		return reconcile.Result{}, applyRestamped(ctx, mgr.GetClient(), w, a.Condition)
	}
	if err := builder.ControllerManagedBy(mgr).For(&widget{}).Complete(reconcile.Func(pass)); err != nil {
		return err
	}
	return mgr.Start(context.Background())
}

// applyRestamped applies a condition with the present time, under a field manager of its name.
func applyRestamped(ctx context.Context, c client.Client, w *widget, name string) error {
	// With whole seconds, passes as quick as these would come to rest by themselves.
	condition := map[string]string{
		"type": name, "status": "True", "reason": "Available", "message": "",
		"lastTransitionTime": time.Now().UTC().Format(time.RFC3339Nano),
	}
	config := map[string]any{
		"apiVersion": harness.WidgetGVK.GroupVersion().String(),
		"kind":       harness.WidgetGVK.Kind,
		"metadata":   map[string]string{"namespace": w.Namespace, "name": w.Name},
		"status":     map[string]any{"conditions": []any{condition}},
	}
	return c.Status().Patch(ctx, w, applyPatch(toJSON(config)), client.FieldOwner(name), client.ForceOwnership)
}
