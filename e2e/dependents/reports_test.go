//go:build cluster

package dependents

import (
	"context"
	"reflect"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// This file has the public reports about writes. Those about events are in predicate_test.go.

// As reported of metallb-operator: every reconcile writes six unchanged objects.
func TestClusterReportUnchangedObjectsAreRewritten(t *testing.T) {
	t.Parallel()
	// Its rule matches nothing, so the server never calls it.
	const webhook = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
webhooks:
- name: pools.statusquo.example
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: none, name: none}}
  rules: [{apiGroups: [unserved.statusquo.example], apiVersions: [v1], resources: [pools], operations: [CREATE]}]
`
	manifests := []string{service, deployment, workload("DaemonSet", ""), webhook, customResource("Certificate"), customResource("Issuer")}
	const reconciles = 5
	for name, write := range map[string]way{"update": update, "apply": unstructuredApply} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, cacheUnstructured)
			settledRequests := func(c client.Client, name string) int {
				for _, manifest := range manifests {
					r.reconcile(2, c, write, r.desired(name, manifest))
				}
				crossSecond()
				r.Requests.Reset()
				for _, manifest := range manifests {
					r.reconcile(reconciles, c, write, r.desired(name, manifest))
				}
				return r.Requests.Count(notWatch)
			}
			without, with := settledRequests(r.plain, "plain"), settledRequests(r.wrapped, "wrapped")
			t.Logf("%d settled reconciles: %d requests without statusquo, %d with it", reconciles, without, with)
			if without != reconciles*len(manifests) || with != 0 {
				t.Errorf("Want %d and 0; the last were %v", reconciles*len(manifests), r.Requests.List())
			}
		})
	}
}

func notWatch(r harness.Request) bool { return !harness.Watch(r) }

// Java Operator SDK: a matcher never finds objects with empty fields equal to the live ones.
func TestClusterReportEmptyFieldsNeverMatch(t *testing.T) {
	t.Parallel()
	manifests := []string{`
apiVersion: apps/v1
kind: Deployment
metadata: {creationTimestamp: null, finalizers: [], ownerReferences: []}
spec:
  selector: {matchLabels: {app: web}, matchExpressions: []}
  template:
    metadata: {creationTimestamp: null, labels: {app: web}}
    spec:
      volumes: []
      containers: [{name: web, image: "web:1", resources: {}, args: [], env: [], volumeMounts: []}]
`, `
apiVersion: v1
kind: Service
metadata: {creationTimestamp: null, finalizers: []}
spec: {selector: {app: web}, ports: [{port: 80}], externalIPs: [], loadBalancerSourceRanges: []}
`, `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {creationTimestamp: null, finalizers: []}
spec: {tls: [], rules: [], defaultBackend: {service: {name: web, port: {number: 80}}}}
`}
	const reconciles = 4
	r := newRig(t)
	controllers := map[string]struct {
		client     client.Client
		write      way
		wantWrites int
	}{
		"matcher":          {r.plain, applyUnlessMatched(false), reconciles},
		"stamping-matcher": {r.plain, applyUnlessMatched(true), reconciles},
		"statusquo":        {r.wrapped, unstructuredApply, 1},
	}
	writes := map[[2]string]int{}
	for range reconciles {
		for name, c := range controllers {
			for _, manifest := range manifests {
				writes[[2]string{name, manifest}] += r.reconcile(1, c.client, c.write, r.desired(name, manifest))
			}
		}
		crossSecond()
	}
	for name, c := range controllers {
		for _, manifest := range manifests {
			stored, got := r.stored(r.desired(name, manifest)), writes[[2]string{name, manifest}]
			t.Logf("%s, %s: %d applies, generation %d", name, stored.GetKind(), got, stored.GetGeneration())
			if got != c.wantWrites {
				t.Errorf("%s, %s: want %d applies", name, stored.GetKind(), c.wantWrites)
			}
			// A Service has no generation.
			if name == "statusquo" && stored.GetKind() != "Service" && stored.GetGeneration() != 1 {
				t.Errorf("%s: want generation 1", stored.GetKind())
			}
		}
	}
	if got := r.stored(r.desired("stamping-matcher", manifests[0])).GetGeneration(); got != reconciles {
		t.Errorf("Without statusquo the Deployment is at generation %d, want %d", got, reconciles)
	}
}

// applyUnlessMatched compares desired with live. With stamp it notes on each write
// which version that replaces, as a controller does to recognise its own events.
func applyUnlessMatched(stamp bool) way {
	return func(ctx context.Context, c client.Client, desired *unstructured.Unstructured) (any, error) {
		live := named(desired)
		if err := c.Get(ctx, client.ObjectKeyFromObject(desired), live); client.IgnoreNotFound(err) != nil || matches(desired.Object, live.Object) {
			return live, err
		}
		if stamp {
			desired.SetAnnotations(map[string]string{"previous": live.GetResourceVersion()})
		}
		return unstructuredApply(ctx, c, desired)
	}
}

// matches is the matcher that controllers write: live has all of desired, and may have more.
func matches(desired, live any) bool {
	switch desired := desired.(type) {
	case map[string]any:
		live, isObject := live.(map[string]any)
		for name, value := range desired {
			if !matches(value, live[name]) {
				return false
			}
		}
		return isObject
	case []any:
		live, isList := live.([]any)
		return isList && slices.EqualFunc(desired, live, matches)
	default:
		return reflect.DeepEqual(desired, live)
	}
}
