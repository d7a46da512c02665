//go:build cluster

package dependents

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// workload returns a manifest with one container, which has these further fields.
func workload(kind, containerFields string) string {
	return `
apiVersion: apps/v1
kind: ` + kind + `
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: "web:1", ` + containerFields + `}]
`
}

var (
	deployment  = workload("Deployment", `ports: [{containerPort: 80}], env: [{name: A, value: a}, {name: B, value: b}]`)
	statefulSet = workload("StatefulSet", "") + `
  serviceName: web
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}
`
)

const (
	service   = `{apiVersion: v1, kind: Service, spec: {selector: {app: web}, ports: [{port: 80}]}}`
	configMap = `{apiVersion: v1, kind: ConfigMap, data: {a: "1"}}`
	secret    = `{apiVersion: v1, kind: Secret, stringData: {password: swordfish}}`

	// Each apply of this in a new second changes its time in managedFields, and nothing else.
	restampedWidget = `{apiVersion: test.statusquo.example/v1, kind: Widget, metadata: {labels: {}, finalizers: []}, spec: {color: a, settings: {}}, status: {phase: x}}`

	available   = `{"replicas":1,"readyReplicas":1,"availableReplicas":1}`
	unavailable = `{"replicas":1,"unavailableReplicas":1}`
)

func customResource(kind string) string {
	return `{apiVersion: test.statusquo.example/v1, kind: ` + kind + `, spec: {color: blue, settings: {dnsName: web}}}`
}

// at returns the value at a path of field names and list indices, or nil.
func at(u *unstructured.Unstructured, path ...any) any {
	if u == nil {
		return nil
	}
	var value any = u.Object
	for _, step := range path {
		switch step := step.(type) {
		case string:
			object, _ := value.(map[string]any)
			value = object[step]
		case int:
			list, _ := value.([]any)
			if step >= len(list) {
				return nil
			}
			value = list[step]
		}
	}
	return value
}

func image(u *unstructured.Unstructured) any {
	return at(u, "spec", "template", "spec", "containers", 0, "image")
}

const editImage = `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"web:2"}]`
