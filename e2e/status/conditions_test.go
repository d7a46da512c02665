package status_test

import (
	"fmt"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/statusquo/statusquo/conditions"
)

// The root module does not require Crossplane, so its own type is tried here.
func TestCrossplaneConditions(t *testing.T) {
	failed := func(cause string) xpv2.Condition {
		c := xpv2.ReconcileError(fmt.Errorf("observe failed: %s", failing(cause).LastError))
		c.LastTransitionTime = nextSecond()
		return c
	}
	first := failed("denied")
	list := []xpv2.Condition{first, xpv2.Available()}
	if !conditions.Equal(list, []xpv2.Condition{xpv2.Available(), failed("denied")}) || conditions.Set(&list, failed("denied")) {
		t.Error("Noise counts as a change")
	}
	if news := failed("missing"); !conditions.Set(&list, news) || list[0].Message != news.Message || list[0].LastTransitionTime != first.LastTransitionTime {
		t.Errorf("Want the new cause with the first time, but got %+v", list[0])
	}
}
