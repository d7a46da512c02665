package conditions_test

import (
	"fmt"
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/conditions"
)

var (
	early = metav1.NewTime(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
	late  = metav1.NewTime(early.Add(time.Hour))
)

const failure, sameFailure = "bad pointer 0xc000123456", "bad pointer 0xc000abcdef"

// behaves checks the package's rules on one type of condition.
func behaves[T any](t *testing.T, build func(kind, status, message string, at metav1.Time) T) {
	t.Helper()
	ready, synced := build("Ready", "False", failure, early), build("Synced", "True", "", early)
	if !conditions.Equal([]T{ready, synced}, []T{build("Synced", "True", "", late), build("Ready", "False", sameFailure, late)}) {
		t.Errorf("%T: order, times or noise count", ready)
	}
	for _, other := range [][]T{
		{ready}, {ready, ready},
		{synced, build("Ready", "True", failure, early)}, {synced, build("Ready", "False", "denied", early)},
	} {
		if conditions.Equal([]T{ready, synced}, other) {
			t.Errorf("%T: equal to %v", ready, other)
		}
	}
	synctest.Test(t, func(t *testing.T) {
		now := metav1.NewTime(time.Now().UTC())
		list := []T{synced}
		for _, step := range []struct {
			reason    string
			set, want T
			changed   bool
		}{
			{"A new type is added.", ready, ready, true},
			{"Noise changes nothing.", build("Ready", "False", sameFailure, late), ready, false},
			{"A new message keeps the time.", build("Ready", "False", "denied", late), build("Ready", "False", "denied", early), true},
			{"A new status moves the time.", build("Ready", "True", "", late), build("Ready", "True", "", late), true},
			{"A missing time is now.", build("Ready", "False", "", metav1.Time{}), build("Ready", "False", "", now), true},
		} {
			argument := fmt.Sprint(step.set)
			changed := conditions.Set(&list, step.set)
			if diff := cmp.Diff([]T{synced, step.want}, list); diff != "" || changed != step.changed || fmt.Sprint(step.set) != argument {
				t.Errorf("%T: %s\nchanged is %t, the argument is %v, and the list differs by:\n%s", ready, step.reason, changed, step.set, diff)
			}
		}
	})
}

func asMap(kind, status, message string, at metav1.Time) map[string]any {
	m := map[string]any{"type": kind, "status": status, "message": message}
	if !at.IsZero() {
		m["lastTransitionTime"] = at.UTC().Format(time.RFC3339)
	}
	return m
}

func asMeta(kind, status, message string, at metav1.Time) metav1.Condition {
	return metav1.Condition{Type: kind, Status: metav1.ConditionStatus(status), Message: message, LastTransitionTime: at}
}

func TestEveryShape(t *testing.T) {
	type Untagged struct {
		Type, Status, Message string
		LastTransitionTime    time.Time
	}
	type Embedding struct {
		metav1.Condition `json:",inline"`
		Severity         string `json:"severity"`
	}
	behaves(t, asMeta)
	behaves(t, asMap)
	behaves(t, func(kind, status, message string, at metav1.Time) any { return asMap(kind, status, message, at) })
	behaves(t, func(kind, status, message string, at metav1.Time) *metav1.Condition {
		c := asMeta(kind, status, message, at)
		return &c
	})
	behaves(t, func(kind, status, message string, at metav1.Time) corev1.PodCondition {
		return corev1.PodCondition{Type: corev1.PodConditionType(kind), Status: corev1.ConditionStatus(status), Message: message, LastTransitionTime: at}
	})
	behaves(t, func(kind, status, message string, at metav1.Time) Untagged {
		return Untagged{kind, status, message, at.Time}
	})
	behaves(t, func(kind, status, message string, at metav1.Time) Embedding {
		return Embedding{asMeta(kind, status, message, at), "Warning"}
	})
}

func TestObservedGenerationCounts(t *testing.T) {
	if conditions.Equal([]metav1.Condition{{Type: "A", ObservedGeneration: 1}}, []metav1.Condition{{Type: "A", ObservedGeneration: 2}}) {
		t.Error("Two generations are equal")
	}
}

func TestHeartbeatIsSetEveryFiveSeconds(t *testing.T) {
	var list []corev1.NodeCondition
	for second := range 11 {
		beat := corev1.NodeCondition{Type: "Ready", Status: "True", LastHeartbeatTime: metav1.NewTime(early.Add(time.Duration(second) * time.Second))}
		if got := conditions.Set(&list, beat); got != (second%5 == 0) {
			t.Errorf("At second %d, changed is %t", second, got)
		}
	}
}

func TestOddInputIsKept(t *testing.T) {
	odd := []any{nil, 1, "text", map[string]any{}, map[string]any{"type": 7, "status": []any{}}, (*metav1.Condition)(nil), make(chan int), asMap("A", "True", "", early), asMap("A", "False", "", early)}
	list := append([]any(nil), odd...)
	if !conditions.Equal(odd, list) || conditions.Equal([]int{1}, []int{2}) || !conditions.Equal[int](nil, []int{}) {
		t.Error("Odd lists compare wrongly")
	}
	if conditions.Set(nil, 1) || conditions.Set(&list, nil) || !conditions.Set[any](&list, asMap("A", "Unknown", "", late)) {
		t.Error("Set reports wrongly")
	}
	if len(list) != len(odd) || list[7].(map[string]any)["status"] != "Unknown" || list[8].(map[string]any)["status"] != "False" {
		t.Errorf("Want only the first of a repeated type replaced, but got %v", list)
	}
	for _, c := range odd {
		if alone := []any{}; conditions.Set(&alone, c) != (len(alone) == 1) {
			t.Errorf("Set(%v) left %v", c, alone)
		}
	}
}

func TestWithCleaner(t *testing.T) {
	own := conditions.WithCleaner(cleanerr.New(cleanerr.WithPattern("ticket", regexp.MustCompile(`ticket \w+`))))
	a, b := []metav1.Condition{{Message: "see ticket red"}}, []metav1.Condition{{Message: "see ticket blue"}}
	if conditions.Equal(a, b) || !conditions.Equal(a, b, own) {
		t.Error("Want the lists equal with the user's rule only")
	}
}

func ExampleSet() {
	var list []metav1.Condition
	for _, message := range []string{
		"access denied, RequestID: 4442587FB7D0A2F9",
		"access denied, RequestID: 0A49CE4060975EAC",
		"no such bucket, RequestID: 318BC8BC148832E5",
	} {
		fmt.Println(conditions.Set(&list, metav1.Condition{Type: "Synced", Status: metav1.ConditionFalse, Reason: "Failed", Message: message}))
	}
	// Output:
	// true
	// false
	// true
}
