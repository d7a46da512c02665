//go:build cluster

package twin

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// A subject is a kind, and what controllers write to it. The values are few, so that they
// repeat, and they are close to each other: absent, empty, zero or spelt in another way.
type subject struct {
	gvk schema.GroupVersionKind
	// main is for the main resource. Its first body is valid on its own, and creates the object.
	main   choices
	status choices
}

type choices struct {
	// bodies are parts of an object, for updates, applies and merge patches.
	bodies      []string
	jsonPatches []string
}

// Widgets come twice, since most controllers write custom resources.
var subjects = []*subject{&widgets, &widgets, &networkPolicies, &deployments, &secrets, &disruptionBudgets}

var widgets = subject{
	gvk: harness.WidgetGVK,
	main: choices{
		bodies: []string{
			`{"spec":{"color":"red","settings":{"a":"1"}}}`,
			`{"spec":{"color":"red","size":3}}`,
			`{"spec":{"size":3}}`,
			`{"spec":{"size":0,"paused":false}}`,
			`{"spec":{"color":"","settings":{}}}`,
			`{"spec":{"size":3,"pruned":true}}`,
			`{"spec":{"size":3},"metadata":{"annotations":{"note":""}}}`,
			`{"spec":{}}`,
		},
		jsonPatches: []string{
			`[{"op":"add","path":"/spec/size","value":3}]`,
			`[{"op":"remove","path":"/spec/size"}]`,
			`[{"op":"test","path":"/spec/color","value":"red"},{"op":"add","path":"/spec/paused","value":false}]`,
			`[{"op":"add","path":"/metadata/ownerReferences","value":[]}]`,
			`[{"op":"move","from":"/spec/settings/a","path":"/spec/color"}]`,
		},
	},
	status: choices{
		bodies: []string{
			`{"status":{"phase":"Running","items":["job"]}}`,
			`{"status":{"phase":"Running","items":[]}}`,
			`{"status":{"phase":"Running"}}`,
			`{"status":{"items":["job","job"],"counter":1}}`,
			`{"status":{"phase":"","counter":0,"details":{}}}`,
			`{"status":{"phase":"Running","pruned":true}}`,
			`{"status":{"conditions":[{"type":"Ready","status":"True","reason":"Up","message":"","lastTransitionTime":"2020-01-01T00:00:00Z"}]}}`,
			`{"status":{"conditions":[{"type":"Ready","status":"False","reason":"Failed","message":"no quota","lastTransitionTime":"2020-01-01T00:00:00Z"}]}}`,
			`{"status":{}}`,
		},
		jsonPatches: []string{
			`[{"op":"add","path":"/status/items/-","value":"job"}]`,
			`[{"op":"remove","path":"/status/items/0"}]`,
			`[{"op":"add","path":"/status/items","value":[]}]`,
			`[{"op":"add","path":"/status","value":{"items":["job"]}}]`,
			`[{"op":"test","path":"/status/phase","value":"Running"},{"op":"add","path":"/status/counter","value":0}]`,
			`[{"op":"remove","path":"/status/counter"}]`,
		},
	},
}

var networkPolicies = subject{
	gvk: networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy"),
	main: choices{
		bodies: []string{
			`{"spec":{"podSelector":{},"ingress":[{"from":[{"podSelector":{}}]}]}}`,
			`{"spec":{"podSelector":{},"ingress":[{"from":[{"namespaceSelector":{}}]}]}}`,
			`{"spec":{"podSelector":{},"ingress":[{"from":[{"podSelector":{},"namespaceSelector":{}}]}]}}`,
			`{"spec":{"podSelector":{},"ingress":[{}]}}`,
			`{"spec":{"podSelector":{},"ingress":[]}}`,
			`{"spec":{"podSelector":{"matchLabels":{"app":""}}}}`,
		},
		jsonPatches: []string{
			`[{"op":"add","path":"/spec/ingress/-","value":{}}]`,
			`[{"op":"remove","path":"/spec/ingress/0"}]`,
			`[{"op":"add","path":"/spec/ingress","value":[{}]}]`,
		},
	},
}

func deployment(spec, pod, container string) string {
	return `{"spec":{` + spec + `"selector":{"matchLabels":{"app":"a"}},"template":{"metadata":{"labels":{"app":"a"}},"spec":{` +
		pod + `"containers":[{` + container + `"name":"a","image":"a:1"}]}}}}`
}

var deployments = subject{
	gvk: appsv1.SchemeGroupVersion.WithKind("Deployment"),
	main: choices{
		bodies: []string{
			deployment(``, ``, ``),
			deployment(`"replicas":3,`, ``, ``),
			deployment(`"replicas":0,"paused":false,`, `"automountServiceAccountToken":false,`, ``),
			deployment(`"replicas":3,`, `"nodeSelector":{"zone":""},"tolerations":[{"operator":"Exists"}],`, `"args":[""],`),
			deployment(``, `"tolerations":[{"operator":"Exists","effect":"NoExecute","tolerationSeconds":0}],`, `"args":[],`),
			deployment(``, ``, `"resources":{"limits":{"cpu":"1000m"}},"env":[{"name":"A","value":""}],`),
		},
		jsonPatches: []string{
			`[{"op":"replace","path":"/spec/replicas","value":3}]`,
			`[{"op":"remove","path":"/spec/replicas"}]`,
			`[{"op":"add","path":"/spec/template/spec/containers/0/args/-","value":""}]`,
			`[{"op":"remove","path":"/spec/template/spec/containers/0/args/0"}]`,
		},
	},
	status: choices{
		bodies: []string{
			`{"status":{"replicas":1}}`,
			`{"status":{"replicas":0,"collisionCount":0}}`,
			`{"status":{"replicas":1},"metadata":{"annotations":{"note":"a"}}}`,
			`{"status":{"replicas":1},"metadata":{"annotations":{"note":""}}}`,
			`{"status":{"conditions":[{"type":"Available","status":"True"}]}}`,
			`{"status":{"conditions":[]}}`,
		},
		jsonPatches: []string{
			`[{"op":"add","path":"/status/replicas","value":1}]`,
			`[{"op":"remove","path":"/status/replicas"}]`,
			`[{"op":"remove","path":"/status/conditions/0"}]`,
		},
	},
}

// A Secret has no generation, and a field that can only be written. No body has empty data: a
// second apply of that drops the other managers' claims on the empty map, which a skip does not.
var secrets = subject{
	gvk: corev1.SchemeGroupVersion.WithKind("Secret"),
	main: choices{
		bodies: []string{
			`{"data":{"a":"b25l"}}`,
			`{"data":{"a":""}}`,
			`{"data":{"a":"b25l","b":"dHdv"}}`,
			`{"stringData":{"a":"one"}}`,
			`{"stringData":{"a":"two"}}`,
		},
		jsonPatches: []string{
			`[{"op":"add","path":"/data/b","value":""}]`,
			`[{"op":"remove","path":"/data/a"}]`,
			`[{"op":"copy","from":"/data/a","path":"/data/b"}]`,
		},
	},
}

// An empty selector of a PodDisruptionBudget selects every Pod, and an absent one selects none.
var disruptionBudgets = subject{
	gvk: policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"),
	main: choices{
		bodies: []string{
			`{"spec":{"maxUnavailable":0}}`,
			`{"spec":{"maxUnavailable":0,"selector":{}}}`,
			`{"spec":{"maxUnavailable":"0%","selector":{"matchLabels":{"app":""}}}}`,
			`{"spec":{"selector":{"matchLabels":{}}}}`,
		},
		jsonPatches: []string{
			`[{"op":"add","path":"/spec/selector","value":{}}]`,
			`[{"op":"remove","path":"/spec/selector"}]`,
		},
	},
	status: choices{
		bodies: []string{
			`{"status":{"disruptionsAllowed":0}}`,
			`{"status":{"disruptionsAllowed":1,"currentHealthy":0}}`,
			`{"status":{"disruptionsAllowed":0,"disruptedPods":{}}}`,
			`{"status":{"disruptionsAllowed":0,"disruptedPods":{"a":"2020-01-01T00:00:00Z"}}}`,
		},
		jsonPatches: []string{
			`[{"op":"replace","path":"/status/disruptionsAllowed","value":0}]`,
			`[{"op":"remove","path":"/status/disruptedPods/a"}]`,
		},
	},
}
