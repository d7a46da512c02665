package ownership_test

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ownership"
)

func tree(text string) jsontree.Object {
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		panic(err)
	}
	parsed, err := jsontree.Parse(data)
	if err != nil {
		panic(err)
	}
	return parsed
}

func entry(manager, subresource, fields string) metav1.ManagedFieldsEntry {
	data, err := yaml.YAMLToJSON([]byte(fields))
	set := &metav1.FieldsV1{}
	if err != nil || set.UnmarshalJSON(data) != nil {
		panic(fields)
	}
	return metav1.ManagedFieldsEntry{Manager: manager, Subresource: subresource, APIVersion: "v1", Operation: metav1.ManagedFieldsOperationApply, FieldsV1: set}
}

const nodeA = `'k:{"name":"a"}': {.: {}, f:name: {}, f:ready: {}}`

func ExampleFields_In() {
	entries := []metav1.ManagedFieldsEntry{entry("us", "status", "f:status: {f:nodes: {"+nodeA+"}}")}
	fields := ownership.AppliedToStatus(entries, "us", "v1")
	stored := tree("status: {phase: Up, nodes: [{name: b}, {name: a, ready: false, zone: z}]}")
	fmt.Println(fields.In(stored))
	fmt.Println(fields.Overlay(stored, tree("status: {nodes: [{name: a, ready: true}]}")))
	// Output:
	// map[status:map[nodes:[map[name:a ready:false]]]]
	// map[status:map[nodes:[map[name:b] map[name:a ready:true zone:z]] phase:Up]]
}

func TestAppliedToStatusTellsOwnersApart(t *testing.T) {
	const phase, count = "f:status: {f:phase: {}}", "f:status: {f:count: {}}"
	of := func(manager, apiVersion string, entries ...metav1.ManagedFieldsEntry) ownership.Fields {
		return ownership.AppliedToStatus(entries, manager, apiVersion)
	}
	ours := of("us", "v1", entry("us", "status", phase))
	for name, tc := range map[string]struct {
		got, other ownership.Fields
		same       bool
	}{
		"OtherManagerBeside": {of("us", "v1", entry("them", "status", count), entry("us", "status", phase)), ours, true},
		"MoreFields":         {of("us", "v1", entry("us", "status", "f:status: {f:phase: {}, f:count: {}}")), ours, false},
		"MainResource":       {of("us", "v1", entry("us", "", phase)), ownership.Fields{}, true},
		"OtherAPIVersion":    {of("us", "v2", entry("us", "status", phase)), ownership.Fields{}, true},
		"UnnamedAndTaken":    {of("", "v1", entry("them", "status", phase)), of("", "v1", entry("us", "status", phase)), false},
	} {
		if (tc.got == tc.other) != tc.same {
			t.Errorf("%s: the fields are the same: %t", name, !tc.same)
		}
	}
}

func TestDescribes(t *testing.T) {
	for name, tc := range map[string]struct {
		fields, object  string
		untyped, asType bool
	}{
		"Whole":          {"f:status: {f:nodes: {" + nodeA + "}}", "status: {nodes: [{name: a, ready: false}]}", true, true},
		"UnownedDefault": {"f:status: {f:phase: {}}", "status: {phase: Up, zone: z, since: null}", true, true},
		"LacksAField":    {"f:spec: {f:size: {}}", "spec: {}", false, false},
		"LacksAnElement": {"f:status: {f:nodes: {" + nodeA + "}}", "status: {nodes: [{name: b, ready: true}]}", false, false},
		"LacksAValue":    {`f:metadata: {f:finalizers: {'v:"a"': {}}}`, "metadata: {finalizers: [b]}", false, false},
		"UnlistedZero":   {"f:status: {f:phase: {}}", "status: {phase: Up, count: 0}", true, false},
		"UnlistedStatus": {"f:spec: {}", "{spec: {}, status: {}}", true, false},
		"NoStatus":       {"f:spec: {}", "spec: {}", true, false},
		"ZeroInAnAtom":   {"f:status: {f:nodes: {}}", "status: {nodes: [{name: a, ready: false}]}", true, false},
		"NoFields":       {"{}", "status: {phase: Up}", false, false},
	} {
		for typed, want := range map[bool]bool{false: tc.untyped, true: tc.asType} {
			if got := ownership.Describes([]metav1.ManagedFieldsEntry{entry("us", "", tc.fields)}, "v1", tree(tc.object), typed); got != want {
				t.Errorf("%s, typed %t: got %t", name, typed, got)
			}
		}
	}
}
