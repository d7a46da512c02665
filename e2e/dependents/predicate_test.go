//go:build cluster

package dependents

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	operatorlib "github.com/operator-framework/operator-lib/predicate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/statusquo/statusquo/dependent"
	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/internal/fieldpath"
)

// A verdict is what a predicate does with an event.
type verdict string

const (
	passes verdict = "passes"
	drops  verdict = "drops"
	panics verdict = "panics"
)

func verdictOf(p predicate.Predicate, e event.UpdateEvent) (v verdict) {
	defer func() {
		if recover() != nil {
			v = panics
		}
	}()
	if p.Update(e) {
		return passes
	}
	return drops
}

func failure(requestID, cause string) string {
	return fmt.Sprintf(`{"conditions":[{"type":"Ready","status":"False","reason":"Failed","lastTransitionTime":"2025-01-01T00:00:00Z","message":"%s, RequestID: %s"}]}`, cause, requestID)
}

func TestClusterPredicateOnRealEvents(t *testing.T) {
	t.Parallel()
	const firstID, secondID = "0f8fad5b-d9cb-469f-a165-70867728950e", "7c9e6679-7425-40de-944b-e07fc1f90ae7"
	status := func(status string) func(*rig, *unstructured.Unstructured) {
		return func(r *rig, u *unstructured.Unstructured) { r.editStatus(u, status) }
	}
	cases := map[string]struct {
		manifest        string
		prepare, change func(*rig, *unstructured.Unstructured)
		// changes lists paths at which the event must differ, to show that it is the one meant.
		changes   []string
		onlyThese bool

		changed, ignoringStatus, operatorLib verdict
	}{
		// operator-lib, pull request 59.
		"ManagedFieldsTime": {
			manifest: restampedWidget,
			change: func(r *rig, u *unstructured.Unstructured) {
				crossSecond()
				r.send(r.Client, unstructuredApply, u)
			},
			changes: []string{"metadata.managedFields[0].time"}, onlyThese: true,
			changed: drops, ignoringStatus: drops, operatorLib: drops,
		},
		// operator-sdk, "Managed field changes cause unnecessary reconciliation loops".
		"AvailableToUnavailable": {
			manifest: deployment, prepare: status(available), change: status(unavailable),
			changes: []string{"metadata.managedFields", "status"},
			changed: passes, ignoringStatus: drops, operatorLib: passes,
		},
		"SecondOwner": {
			manifest: configMap,
			change:   func(r *rig, u *unstructured.Unstructured) { r.send(r.Client, applyWith(stranger), u) },
			changes:  []string{"metadata.managedFields"},
			changed:  drops, ignoringStatus: drops, operatorLib: passes,
		},
		"RequestIDInStatus": {
			manifest: customResource("Widget"), prepare: status(failure(firstID, "AccessDenied")), change: status(failure(secondID, "AccessDenied")),
			changes: []string{"status.conditions[Ready].message"},
			changed: drops, ignoringStatus: drops, operatorLib: drops,
		},
		"CauseInStatus": {
			manifest: customResource("Widget"), prepare: status(failure(firstID, "AccessDenied")), change: status(failure(secondID, "NoSuchBucket")),
			changes: []string{"status.conditions[Ready].message"},
			changed: passes, ignoringStatus: drops, operatorLib: drops,
		},
		"Spec": {
			manifest: deployment, change: editing(editImage), changes: []string{"spec"},
			changed: passes, ignoringStatus: passes, operatorLib: passes,
		},
		"Label": {
			manifest: deployment, change: editing(`[{"op":"add","path":"/metadata/labels","value":{"a":"b"}}]`), changes: []string{"metadata.labels"},
			changed: passes, ignoringStatus: passes, operatorLib: passes,
		},
		"DataWithoutAGeneration": {
			manifest: configMap, change: editing(`[{"op":"replace","path":"/data/a","value":"2"}]`), changes: []string{"data.a"},
			changed: passes, ignoringStatus: passes, operatorLib: passes,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			desired := r.desired("a", tc.manifest)
			r.send(r.Client, unstructuredApply, desired)
			if tc.prepare != nil {
				tc.prepare(r, desired)
			}
			metadataOnly := &metav1.PartialObjectMetadata{}
			metadataOnly.SetGroupVersionKind(desired.GroupVersionKind())
			version := r.stored(desired).GetResourceVersion()
			forms := map[string]struct {
				next                                 func() event.UpdateEvent
				changed, ignoringStatus, operatorLib verdict
			}{
				"unstructured":  {r.updateFrom(named(desired), version), tc.changed, tc.ignoringStatus, tc.operatorLib},
				"typed":         {r.updateFrom(blank(r.Client, desired), version), tc.changed, tc.ignoringStatus, panics},
				"metadata-only": {r.updateFrom(metadataOnly, version), passes, passes, panics},
			}
			tc.change(r, desired)

			for formName, form := range forms {
				e := form.next()
				before, after := e.ObjectOld.DeepCopyObject(), e.ObjectNew.DeepCopyObject()
				got := []verdict{
					verdictOf(dependent.Changed(), e), verdictOf(dependent.Changed(dependent.IgnoreStatus()), e), verdictOf(operatorlib.DependentPredicate{}, e),
				}
				if want := []verdict{form.changed, form.ignoringStatus, form.operatorLib}; !slices.Equal(got, want) {
					t.Errorf("%s: Changed(), Changed(IgnoreStatus()) and operator-lib give %v, want %v", formName, got, want)
				}
				if !reflect.DeepEqual(before, e.ObjectOld) || !reflect.DeepEqual(after, e.ObjectNew) {
					t.Errorf("%s: a predicate changed the cache's objects", formName)
				}
				if old, ok := e.ObjectOld.(*unstructured.Unstructured); ok {
					paths := fieldpath.Strings(fieldpath.Diff(old.Object, e.ObjectNew.(*unstructured.Unstructured).Object))
					for _, want := range tc.changes {
						if !slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path, want) }) {
							t.Errorf("The event changes %v, and not %s", paths, want)
						}
					}
					if tc.onlyThese && len(paths) != len(tc.changes)+1 {
						t.Errorf("The event changes %v, want only resourceVersion and %v", paths, tc.changes)
					}
				}
			}
		})
	}
}

// updateFrom starts an informer for obj's form and waits until it shows the object "a" at
// version. The function that it returns waits for the event that replaces that version.
func (r *rig) updateFrom(obj client.Object, version string) func() event.UpdateEvent {
	informer, err := r.mgr.GetCache().GetInformer(r.ctx, obj)
	r.must(err)
	events := make(chan event.UpdateEvent, 1)
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{UpdateFunc: func(before, after any) {
		if e := (event.UpdateEvent{ObjectOld: before.(client.Object), ObjectNew: after.(client.Object)}); e.ObjectOld.GetResourceVersion() == version && len(events) == 0 {
			events <- e
		}
	}})
	r.must(err)
	harness.Eventually(r.t, "the informer to catch up", func() bool {
		return r.mgr.GetCache().Get(r.ctx, r.Key("a"), obj) == nil && obj.GetResourceVersion() == version
	})
	return func() event.UpdateEvent {
		select {
		case e := <-events:
			return e
		case <-time.After(harness.Timeout):
			r.t.Fatal("The change raised no event")
			return event.UpdateEvent{}
		}
	}
}
