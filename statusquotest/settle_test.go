package statusquotest

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/diagnose/live"
)

// AssertSettles itself needs an API server, so its tests are in the e2e module.

func TestSenselessSettleOptionsPanic(t *testing.T) {
	for name, build := range map[string]func(){
		"WithinOneSecond": func() { QuietFor(time.Second) },
		"ShortPeriod":     func() { AtMost(1, time.Second) },
		"NegativeCount":   func() { AtMost(-1, time.Minute) },
		"NegativeWait":    func() { Within(-time.Second) },
		"NoRecorder":      func() { CountingWrites(nil) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			build()
		})
	}
}

func TestObjectOfRequest(t *testing.T) {
	target := func(group, resource string, namespaced bool, namespace string) live.Target {
		gvr := schema.GroupVersionResource{Group: group, Version: "v1", Resource: resource}
		return live.Target{Resource: live.Resource{GroupVersionResource: gvr, Namespaced: namespaced}, Namespace: namespace}
	}
	deployments, namespaces := target("apps", "deployments", true, "shop"), target("", "namespaces", false, "")
	cases := map[string]struct {
		target     live.Target
		path, want string
	}{
		"Subresource":     {deployments, "/apis/apps/v1/namespaces/shop/deployments/web/status", "shop/web"},
		"OtherVersion":    {deployments, "/apis/apps/v2/namespaces/shop/deployments/web", "shop/web"},
		"BehindAProxy":    {deployments, "/k8s/clusters/c1/apis/apps/v1/namespaces/shop/deployments/web", "shop/web"},
		"Create":          {deployments, "/apis/apps/v1/namespaces/shop/deployments", "shop/"},
		"OtherNamespace":  {deployments, "/apis/apps/v1/namespaces/bank/deployments/web", ""},
		"OtherKind":       {deployments, "/apis/apps/v1/namespaces/shop/replicasets/web", ""},
		"ClusterScoped":   {target("", "nodes", false, "shop"), "/api/v1/nodes/a", "/a"},
		"Namespace":       {namespaces, "/api/v1/namespaces/shop/finalize", "/shop"},
		"WithinNamespace": {namespaces, "/api/v1/namespaces/shop/pods", ""},
	}
	for name, tc := range cases {
		got, ok := objectOfRequest(tc.target, tc.path)
		isOtherObject := ok && got != tc.want
		if ok != (tc.want != "") || isOtherObject {
			t.Errorf("%s: got %q, %t; want %q", name, got, ok, tc.want)
		}
	}
}
