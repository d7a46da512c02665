package dependent_test

import (
	"reflect"
	"regexp"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/yaml"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/dependent"
)

// decode returns a Deployment with these fields, in the form of into.
func decode(t testing.TB, into client.Object, version, fields string) client.Object {
	t.Helper()
	if err := yaml.Unmarshal([]byte("{apiVersion: apps/v1, kind: Deployment, "+fields+"}"), into); err != nil {
		t.Fatal(err)
	}
	into.SetResourceVersion(version)
	return into
}

func condition(fields string) string {
	return `status: {conditions: [{type: Available, status: "False", ` + fields + `}]}`
}

const (
	firstFailure  = `message: "denied, RequestID: 0f8fad5b-d9cb-469f-a165-70867728950e"`
	secondFailure = `message: "denied, RequestID: 7c9e6679-7425-40de-944b-e07fc1f90ae7"`
)

func TestChanged(t *testing.T) {
	ignoreStatus := dependent.IgnoreStatus()
	ignoreStamp, ignoreReplicas := dependent.IgnorePaths("metadata.annotations[example.com/stamp]"), dependent.IgnorePaths("spec.replicas")
	cases := map[string]struct {
		reason, before, after string
		option                dependent.PredicateOption
		want                  bool
	}{
		"Version":       {reason: "It says nothing.", before: `spec: {replicas: 1}`, after: `spec: {replicas: 1}`},
		"ManagedFields": {reason: "They are bookkeeping.", before: `metadata: {managedFields: [{manager: a}]}`, after: `metadata: {managedFields: [{manager: b}]}`},
		"RequestID":     {reason: "The failure is the same.", before: condition(firstFailure), after: condition(secondFailure)},
		"Restamped": {
			reason: "The status stayed.", before: condition(`lastTransitionTime: "2025-01-01T00:00:00Z"`), after: condition(`lastTransitionTime: "2025-01-01T00:00:01Z"`),
		},
		"Reordered": {
			reason: "Conditions are a set.",
			before: `status: {conditions: [{type: A, status: "True"}, {type: B, status: "True"}]}`,
			after:  `status: {conditions: [{type: B, status: "True"}, {type: A, status: "True"}]}`,
		},
		"Cause":    {reason: "The failure is another.", before: condition(firstFailure), after: condition(`message: timeout`), want: true},
		"Status":   {reason: "Health is news.", before: `status: {availableReplicas: 1}`, after: `status: {unavailableReplicas: 1}`, want: true},
		"Spec":     {reason: "Zero is not absent.", before: `spec: {}`, after: `spec: {replicas: 0}`, want: true},
		"Deletion": {reason: "Metadata counts.", before: `metadata: {}`, after: `metadata: {deletionTimestamp: "2025-01-01T00:00:00Z"}`, want: true},
		"Replaced": {reason: "A relist shows a new object as an update.", before: `metadata: {uid: a}`, after: `metadata: {uid: b}`, want: true},
		"IDOutsideStatus": {
			reason: "Nothing is masked there.", before: `metadata: {annotations: {` + firstFailure + `}}`, after: `metadata: {annotations: {` + secondFailure + `}}`, want: true,
		},
		"Generation": {reason: "A field changed that this copy lacks.", before: `metadata: {generation: 1}`, after: `metadata: {generation: 2}`, want: true},

		"IgnoredStatus": {reason: "All of it is ignored.", option: ignoreStatus, before: `status: {observedGeneration: 1}`, after: `status: {observedGeneration: 2, replicas: 1}`},
		"IgnoredStatusAndGeneration": {
			reason: "Status does not account for a generation.", option: ignoreStatus, want: true,
			before: `metadata: {generation: 1}, status: {replicas: 1}`, after: `metadata: {generation: 2}, status: {replicas: 2}`,
		},
		"IgnoredField": {
			reason: "The generation moves with it.", option: ignoreReplicas,
			before: `metadata: {generation: 1}, spec: {replicas: 1}`, after: `metadata: {generation: 2}, spec: {replicas: 2}`,
		},
		"BesideAnIgnoredField": {reason: "It is not ignored.", option: ignoreReplicas, before: `spec: {replicas: 1}`, after: `spec: {replicas: 2, paused: true}`, want: true},
		"UnexplainedGeneration": {
			reason: "No ignored field accounts for it.", option: ignoreReplicas, before: `metadata: {generation: 1}`, after: `metadata: {generation: 2}`, want: true,
		},
		"FirstIgnoredAnnotation": {reason: "The map comes with it.", option: ignoreStamp, before: `metadata: {}`, after: `metadata: {annotations: {example.com/stamp: a}}`},
		"OtherAnnotation":        {reason: "It is not ignored.", option: ignoreStamp, before: `metadata: {}`, after: `metadata: {annotations: {a: a}}`, want: true},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			forms := []struct {
				before, after client.Object
				want          bool
			}{
				{&appsv1.Deployment{}, &appsv1.Deployment{}, tc.want},
				{&unstructured.Unstructured{}, &unstructured.Unstructured{}, tc.want},
				{&metav1.PartialObjectMetadata{}, &metav1.PartialObjectMetadata{}, true},
			}
			changed := dependent.Changed(tc.option)
			for _, form := range forms {
				e := event.UpdateEvent{ObjectOld: decode(t, form.before, "1", tc.before), ObjectNew: decode(t, form.after, "2", tc.after)}
				before, after := e.ObjectOld.DeepCopyObject(), e.ObjectNew.DeepCopyObject()
				if got := changed.Update(e); got != form.want {
					t.Errorf("%T: passed is %t, want %t\n%s", form.after, got, form.want, tc.reason)
				}
				if !reflect.DeepEqual(before, e.ObjectOld) || !reflect.DeepEqual(after, e.ObjectNew) {
					t.Errorf("%T: the objects were changed", form.after)
				}
				if changed.Update(event.UpdateEvent{ObjectOld: e.ObjectNew, ObjectNew: e.ObjectNew}) {
					t.Errorf("%T: a resync was passed", form.after)
				}
			}
		})
	}
}

func TestChangedPassesAHeartbeatUnlessIgnored(t *testing.T) {
	e := event.UpdateEvent{
		ObjectOld: decode(t, &unstructured.Unstructured{}, "1", condition(`lastHeartbeatTime: "2025-01-01T00:00:00Z"`)),
		ObjectNew: decode(t, &unstructured.Unstructured{}, "2", condition(`lastHeartbeatTime: "2025-01-01T00:00:01Z"`)),
	}
	if !dependent.Changed().Update(e) {
		t.Error("A heartbeat was dropped")
	}
	if dependent.Changed(dependent.IgnorePaths("status.conditions[*].lastHeartbeatTime")).Update(e) {
		t.Error("An ignored heartbeat was passed")
	}
}

type panicky struct {
	appsv1.Deployment
	Field unmarshallable `json:"field"`
}

type unmarshallable struct{}

func (unmarshallable) MarshalJSON() ([]byte, error) { panic("cannot marshal") }

func TestChangedPassesWhatItCannotRead(t *testing.T) {
	good := &appsv1.Deployment{}
	for name, bad := range map[string]client.Object{
		"Nil":             nil,
		"NilTyped":        (*appsv1.Deployment)(nil),
		"NilUnstructured": (*unstructured.Unstructured)(nil),
		"NilMetadata":     (*metav1.PartialObjectMetadata)(nil),
		"NotJSON":         &unstructured.Unstructured{Object: map[string]any{"spec": make(chan int)}},
		"Panics":          &panicky{},
	} {
		for _, e := range []event.UpdateEvent{{ObjectOld: bad, ObjectNew: good}, {ObjectOld: good, ObjectNew: bad}, {ObjectOld: bad, ObjectNew: bad}} {
			if !dependent.Changed().Update(e) {
				t.Errorf("%s: an update from %T to %T was dropped", name, e.ObjectOld, e.ObjectNew)
			}
		}
	}
}

func TestChangedPassesOtherEvents(t *testing.T) {
	p, obj := dependent.Changed(dependent.IgnoreStatus()), &appsv1.Deployment{}
	if !p.Create(event.CreateEvent{Object: obj}) || !p.Delete(event.DeleteEvent{Object: obj}) || !p.Generic(event.GenericEvent{Object: obj}) {
		t.Error("A create, delete or generic event was dropped")
	}
}

func TestChangedFollowsTheMode(t *testing.T) {
	resync := event.UpdateEvent{ObjectOld: &appsv1.Deployment{}, ObjectNew: &appsv1.Deployment{}}
	for mode, want := range map[string]bool{"on": false, "observe": true, "off": true} {
		t.Setenv("STATUSQUO_MODE", mode)
		if got := dependent.Changed().Update(resync); got != want {
			t.Errorf("In mode %s, passed is %t, want %t", mode, got, want)
		}
	}
}

func TestChangedWithCleaner(t *testing.T) {
	e := event.UpdateEvent{
		ObjectOld: decode(t, &appsv1.Deployment{}, "1", condition(`message: see ticket red`)),
		ObjectNew: decode(t, &appsv1.Deployment{}, "2", condition(`message: see ticket blue`)),
	}
	tickets := cleanerr.New(cleanerr.WithPattern("ticket", regexp.MustCompile(`ticket (\w+)`)))
	if !dependent.Changed().Update(e) || dependent.Changed(dependent.WithCleaner(tickets)).Update(e) {
		t.Error("Want the event passed by the default rules, and dropped by the user's")
	}
}
