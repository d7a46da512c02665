package noise_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/statusquo/statusquo/internal/noise"
)

// isFailure reports whether the only message in a status is taken for a failure, which is where a new id is noise.
func isFailure(content string) bool {
	message := regexp.MustCompile(`('(?:message|lastError)':'[^']*)`)
	before := status(message.ReplaceAllString(content, "$1 on vm-0fdafd346e"))
	after := status(message.ReplaceAllString(content, "$1 on vm-0aac0d258b"))
	_, news := new(noise.Rules).Compare(before, after, now)
	return len(news) == 0
}

func TestWhichConditionsAreFailures(t *testing.T) {
	// Each condition is a type, a status and a reason.
	cases := map[string]struct {
		reason, conditions string
		want               bool
	}{
		"BadType": {"True is the bad news.", "Degraded True X, DiskPressure True X, ReconcileError True X, DB.Recoverable True X", true},
		"BadReason": {"Any word of it may say so.", `Synced False ReconcileError, Ready Unknown FailedToConnect, Ready False TLSError,
			Ready False NotResponding, Ready False RateLimiting, Ready False ImagePullBackOff, Ready False SECRET_NOT_FOUND,
			NoErrors False SyncFailed, Ready False Retrying, Progressing True Retrying`, true},
		"Recovered": {"The reason may name what is absent.", "Degraded False AsExpected, DiskPressure False KubeletHasNoDiskPressure", false},
		"GoodType": {"Only a whole last word counts, and not if it is denied.", `FailoverComplete True Succeeded, FailureDomainsReady True X,
			Installed True X, NoErrors True X, NoDiskPressure True X, NotDegraded True X`, false},
		"Progress": {"Nothing says that it went wrong.", `Ready False Progressing, Ready False WaitingForNodes, Ready False RollingUpdate,
			Ready False CreatingSnapshot, Ready False ScalingUp, Ready Unknown UpgradeStarted, Ready False FailoverStarted`, false},
		"FalseIsGood": {"Nothing is wrong.", "Paused False Resumed, Suspended False Active, Deleting False NoErrors", false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			for condition := range strings.SplitSeq(tc.conditions, ",") {
				f := strings.Fields(condition)
				// The text has no say where there is a reason.
				for _, text := range []string{"saved a copy", "replacing a failed disk"} {
					content := fmt.Sprintf("{'conditions':[{'type':'%s','status':'%s','reason':'%s','message':'%s'}]}", f[0], f[1], f[2], text)
					if got := isFailure(content); got != tc.want {
						t.Errorf("%s: got %t\n%s", content, got, tc.reason)
					}
				}
			}
		})
	}
}

func TestWhichMessagesWithoutAReasonAreFailures(t *testing.T) {
	for content, want := range map[string]bool{
		"{'conditions':[{'type':'Ready','status':'False','message':'cannot save'}]}":                     true,
		"{'conditions':[{'type':'Paused','status':'False','message':'saved'}]}":                          false,
		"{'conditions':[{'type':'Ready','status':'False','reason':'NotReady','message':'cannot save'}]}": true,
		"{'conditions':[{'type':'Ready','status':'False','reason':'NotReady','message':'saving'}]}":      false,
		"{'phase':'Running','lastError':'no room'}":                                                      true,
		"{'phase':'Failed','message':'no room'}":                                                         true,
		"{'state':'Waiting','reason':'ErrImagePull','message':'no such tag'}":                            true,
		"{'phase':'Succeeded','message':'saved after 2 errors'}":                                         false,
		"{'phase':'Running','message':'9 saved, 1 failed'}":                                              false,
		"{'message':'the copy timed out'}":                                                               true,
		"{'message':'saved with 0 errors'}":                                                              false,
		"{'message':'saved without error'}":                                                              false,
		"{'message':'saved: 9, failed: 0'}":                                                              false,
		"{'message':'failover is complete'}":                                                             false,
	} {
		if got := isFailure(content); got != want {
			t.Errorf("%s: got %t, want %t", content, got, want)
		}
	}
}
