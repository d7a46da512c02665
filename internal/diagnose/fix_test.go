package diagnose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/statusquo/statusquo/internal/jsontree"
)

const (
	managerAgent = "manager/v0.0.0 (linux/amd64) kubernetes/$Format"
	goAgentName  = "issuer/v1.2.0 (linux/amd64) kubernetes/$Format"
	kopfAgent    = "kopf/1.38.0"
)

func TestClientOf(t *testing.T) {
	for agent, want := range map[string]Client{
		managerAgent: ControllerRuntime,
		"crossplane-kubernetes-provider/v0.0.0 (linux/arm64) kubernetes/$Format": ControllerRuntime,
		goAgentName: ClientGo,
		"helm-controller/v0.0.0 (linux/amd64) kubernetes/$Format":  ClientGo,
		"node-agent/v0.0.0 (linux/amd64) kubernetes/$Format":       ClientGo,
		"java-operator/v0.0.0 (linux/amd64) kubernetes/$Format":    ClientGo,
		"ansible-operator/v0.0.0 (linux/amd64) kubernetes/$Format": NotGo,
		kopfAgent:                         NotGo,
		"OpenAPI-Generator/33.1.0/python": NotGo,
		"":                                NotGo,
		"k3s/v1.30.0+k3s1 (linux/amd64) kubernetes/abc": Kubernetes,
		"kubectl/v1.34.0 (linux/amd64) kubernetes/abc":  Kubectl,
		"Helm/3.14.0": Helm,
	} {
		if got := ClientOf(agent); got != want {
			t.Errorf("ClientOf(%q) = %d, want %d", agent, got, want)
		}
	}
}

func TestFixFitsTheWriter(t *testing.T) {
	const quick, slow = 50 * time.Millisecond, 5 * time.Second
	stamp := func(_ int, now time.Time) string { return now.Format("2006-01-02 15:04:05.000000-07:00") }
	text := func(format string, values ...string) func(int, time.Time) string {
		return func(i int, _ time.Time) string { return fmt.Sprintf(format, values[i]) }
	}
	ids := strings.Fields("4442587FB7D0A2F9 9F1C22AB07E3D648 0B7E55C1A9D2F380 7A3D90C4E1B5F268 C58E1F7B2D9A4063 1D6B8E30F7C2A594")
	instances := strings.Fields("i-0fdafd346edadb4b5 i-07c1e98b2a4f6d3e0 i-0b93a7e51c28f04d6 i-0e46d2c89b17a53f8 i-05a8f31d7e9c62b40 i-0c27e94b60d8a1f35")
	cases := map[string]struct {
		reason, agent, object string
		value                 func(int, time.Time) string
		pause                 time.Duration
		toMain                bool
		want                  string
	}{
		"QuickRestamp": {reason: "A quick loop of class C ends in any language.",
			agent: kopfAgent, object: `{"status":{"lastSync":%q}}`, value: stamp, pause: quick, want: FixProxy},
		"SlowRestamp": {reason: "A slow one needs the brake or a named path.",
			agent: kopfAgent, object: `{"status":{"lastSync":%q}}`, value: stamp, pause: slow, want: FixProxy + " --ignore-path status.lastSync"},
		"SlowRestampInGo": {reason: "WrapConfig has no brake.",
			agent: goAgentName, object: `{"status":{"lastSync":%q}}`, value: stamp, pause: slow,
			want: `cfg = clientgo.WrapConfig(cfg, clientgo.WithStatus(statuswriter.IgnorePaths("status.lastSync")))`},
		"SlowRestampInManager": {reason: "A manager has one.",
			agent: managerAgent, object: `{"status":{"lastSync":%q}}`, value: stamp, pause: slow, want: FixWrap},
		"Annotation": {reason: "The proxy sends whatever changes the main resource.",
			agent: kopfAgent, object: `{"metadata":{"annotations":{"at":%q}}}`, value: stamp, pause: quick, toMain: true},
		"NoSubresource": {reason: "So it does for a status that is written that way.",
			agent: kopfAgent, object: `{"status":{"lastSync":%q}}`, value: stamp, pause: quick, toMain: true},
		"RequestID": {reason: "Class A needs no pace.",
			agent: kopfAgent, object: `{"status":{"lastError":%q}}`, value: text("denied, RequestID: %s", ids...), pause: 5 * time.Minute, want: FixProxy},
		"RandomID": {reason: "Class B is deferred within a run.",
			agent: kopfAgent, object: `{"status":{"lastError":%q}}`, value: text("instance %s failed", instances...), pause: slow, want: FixProxy},
		"RareRandomID": {reason: "Tries that are minutes apart form no run.",
			agent: managerAgent, object: `{"status":{"lastError":%q}}`, value: text("instance %s failed", instances...), pause: 5 * time.Minute},
		"OddKey": {reason: "A key from the cluster must stay one word in a shell.",
			agent: kopfAgent, object: `{"status":{"it's $(x)":%q}}`, value: text("%s", ids...), pause: quick, want: FixProxy + ` --ignore-path 'status["it'\''s $(x)"]'`},
		"Kubernetes": {reason: "Nobody can wrap it.",
			agent: "kubelet/v1.34.0", object: `{"status":{"lastSync":%q}}`, value: stamp, pause: quick},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			tracker := NewTracker()
			for i := range 6 {
				now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC).Add(time.Duration(i) * tc.pause)
				object, err := jsontree.Parse(fmt.Appendf(nil, tc.object, tc.value(i, now)))
				if err != nil {
					t.Fatal(err)
				}
				object = jsontree.Merge(object, jsontree.Object{"metadata": jsontree.Object{"resourceVersion": strconv.Itoa(i + 1)}})
				manager, _, _ := strings.Cut(tc.agent, "/")
				tracker.Observe(Version{Kind: widgetKind, Object: object, Write: &Write{Time: now, Manager: manager, UserAgent: tc.agent, ToStatus: !tc.toMain}})
			}
			if got := tracker.Report(Criteria{MinChanges: ChurnsAfter}).Loops[0].Findings[0]; got.Fix != tc.want {
				t.Errorf("got %+v\nwant the fix %q\n%s", got, tc.want, tc.reason)
			}
		})
	}
}

func TestAWatchKnowsAWriterByItsManager(t *testing.T) {
	const command = FixProxy + " --ignore-path status.attempts"
	for manager, want := range map[string]struct {
		fix         string
		offersProxy bool
	}{
		"kopf":                      {fix: command},
		"fabric8-kubernetes-client": {fix: command},
		"manager":                   {fix: "mgr = "},
		"widget-operator":           {fix: "mgr = ", offersProxy: true},
	} {
		f := newFeed(t)
		for i := range 5 {
			f.put("a", `{"status":{"attempts":%d},"metadata":{"managedFields":[{"manager":%q,"subresource":"status","fieldsV1":{"f:status":{"f:attempts":{}}}}]}}`, i, manager)
		}
		got := f.report().Loops[0].Findings[0]
		if !strings.HasPrefix(got.Fix, want.fix) || strings.Contains(got.Advice, command) != want.offersProxy {
			t.Errorf("%s: got %+v", manager, got)
		}
	}
}

func TestAWatchNamesWhoMayRemoveAField(t *testing.T) {
	const kubernetes = "kube-controller-manager"
	for name, tc := range map[string]struct {
		owner            string
		others, managers []string
		advice           string
	}{
		"OneOther":   {kubernetes, []string{"kubectl-edit", "operator"}, []string{kubernetes, "operator"}, "Make operator leave the field to Kubernetes"},
		"TwoOthers":  {kubernetes, []string{"argo", "operator"}, []string{kubernetes}, "it may be argo or operator"},
		"OtherOwner": {"injector", []string{"operator"}, []string{"injector"}, "it may be operator"},
	} {
		f := newFeed(t)
		for i := range 10 {
			var entries []string
			for _, other := range tc.others {
				entries = append(entries, entry(other, 0, `{"f:spec":{}}`))
			}
			annotations := ""
			if i%2 == 0 {
				annotations = `"revision":"1"`
				entries = append(entries, entry(tc.owner, i, `{"f:metadata":{"f:annotations":{"f:revision":{}}}}`))
			}
			f.put("a", `{"metadata":{"annotations":{%s},"managedFields":[%s]}}`, annotations, strings.Join(entries, ","))
		}
		if got := f.report().Loops[0].Findings[0]; !slices.Equal(got.Managers, tc.managers) || !strings.Contains(got.Advice, tc.advice) {
			t.Errorf("%s: got %+v\nwant %q and %q", name, got, tc.managers, tc.advice)
		}
	}
}
