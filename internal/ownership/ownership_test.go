package ownership_test

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ownership"
)

var custom = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Database"}

var us = ownership.Applier{Manager: "us", GVK: custom}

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

// entry returns what an apply by a leaves in managedFields.
func entry(a ownership.Applier, fields string) metav1.ManagedFieldsEntry {
	set := &metav1.FieldsV1{}
	if err := set.UnmarshalJSON([]byte(fields)); err != nil {
		panic(err)
	}
	return metav1.ManagedFieldsEntry{
		Manager: a.Manager, Subresource: a.Subresource, APIVersion: a.GVK.GroupVersion().String(), Operation: metav1.ManagedFieldsOperationApply, FieldsV1: set,
	}
}

type version struct {
	ownership.Object
	resourceVersion string
}

func object(resourceVersion, text string, entries ...metav1.ManagedFieldsEntry) version {
	return version{ownership.Object{Tree: tree(text), ManagedFields: entries}, resourceVersion}
}

// remember returns a function that says whether an apply of intent, which got this response, still holds.
func remember(a ownership.Applier, intent string, response version) func(version) bool {
	owned := a.Remember(tree(intent), response.Object)
	return func(current version) bool {
		return a.Holds(owned, current.Object, current.resourceVersion == response.resourceVersion)
	}
}

func TestHoldsComparesOwnedValues(t *testing.T) {
	const (
		scalar = `{"f:spec":{"f:a":{}}}`
		keyed  = `{"f:spec":{"f:l":{"k:{\"name\":\"x\"}":{".":{},"f:name":{},"f:v":{}},"k:{\"name\":\"y\"}":{".":{},"f:name":{}}}}}`
		list   = `l: [{name: x, v: 1}, {name: "y"}]`
		claims = `{"f:spec":{"f:claims":{}}}`
	)
	cases := map[string]struct {
		reason, apiVersion, fields string
		// response and current are the content of spec.
		response, current string
		want              bool
	}{
		"Same":         {reason: "Nothing changed.", fields: scalar, response: `a: 1`, current: `a: 1`, want: true},
		"ForeignField": {reason: "It is not ours.", fields: scalar, response: `a: 1, b: 1`, current: `a: 1, b: 2`, want: true},
		"Edited":       {reason: "A webhook can change a value and leave its owner.", fields: scalar, response: `a: 1`, current: `a: 2`},
		"Removed":      {reason: "Our value is gone.", fields: scalar, response: `a: 1`, current: `b: 1`},
		"OtherType":    {reason: "A number is not a string.", fields: scalar, response: `a: 1`, current: `a: "1"`},
		"InsideAtom":   {reason: "A value without owned children is owned whole.", fields: scalar, response: `a: {b: 1}`, current: `a: {b: 1, c: 1}`},

		"ForeignElement":        {reason: "Others may add to a keyed list.", fields: keyed, response: list, current: `l: [{name: z}, {name: x, v: 1}, {name: "y"}]`, want: true},
		"ForeignFieldInElement": {reason: "We do not own v in y.", fields: keyed, response: list, current: `l: [{name: x, v: 1}, {name: "y", v: 2}]`, want: true},
		"EditedElement":         {reason: "We own v in x.", fields: keyed, response: list, current: `l: [{name: x, v: 2}, {name: "y"}]`},
		"RemovedElement":        {reason: "We own y.", fields: keyed, response: list, current: `l: [{name: x, v: 1}]`},
		"Reordered":             {reason: "An apply restores the order.", fields: keyed, response: list, current: `l: [{name: "y"}, {name: x, v: 1}]`},
		"RepeatedKey":           {reason: "The later element may win.", fields: keyed, response: list, current: `l: [{name: x, v: 1}, {name: "y"}, {name: x, v: 2}]`},
		"DefaultedKey": {
			reason: "A key can name a default that is not stored.", fields: `{"f:spec":{"f:l":{"k:{\"port\":80,\"protocol\":\"TCP\"}":{"f:v":{}}}}}`,
			response: `l: [{port: 80, v: 1}]`, current: `l: [{port: 80, v: 2}]`,
		},
		"ForeignMember": {reason: "Others may add to a set.", fields: `{"f:spec":{"f:l":{"v:\"x\"":{}}}}`, response: `l: [x]`, current: `l: [z, x]`, want: true},
		"RemovedMember": {reason: "We own x.", fields: `{"f:spec":{"f:l":{"v:\"x\"":{}}}}`, response: `l: [x, z]`, current: `l: [z]`},
		"OtherIndex":    {reason: "We own the second.", fields: `{"f:spec":{"f:l":{"i:1":{}}}}`, response: `l: [a, b]`, current: `l: [z, b]`, want: true},
		"OurIndex":      {reason: "We own the second.", fields: `{"f:spec":{"f:l":{"i:1":{}}}}`, response: `l: [a, b]`, current: `l: [a, z]`},
		"ListAsObject":  {reason: "A set that cannot be followed stands for all beneath it.", fields: `{"f:spec":{"i:1":{}}}`, response: `a: 1`, current: `a: 2`},

		"EmbeddedKindOfABuiltIn": {
			reason: "Protobuf carries no embedded kind and no null.", apiVersion: "apps/v1", fields: claims,
			response: `claims: [{apiVersion: v1, kind: A, metadata: {name: a, creationTimestamp: null}}]`, current: `claims: [{metadata: {name: a}}]`, want: true,
		},
		"ReferenceOfABuiltIn": {
			reason: "The kind in a reference is data.", apiVersion: "apps/v1", fields: claims, response: `claims: [{kind: A, name: a}]`, current: `claims: [{kind: B, name: a}]`,
		},
		"EmbeddedKindOfACustomResource": {
			reason: "A custom resource stores it.", fields: claims, response: `claims: [{kind: A, metadata: {name: a}}]`, current: `claims: [{kind: B, metadata: {name: a}}]`,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			a := us
			if tc.apiVersion != "" {
				a.GVK = schema.FromAPIVersionAndKind(tc.apiVersion, "StatefulSet")
			}
			response, current, ours := "spec: {"+tc.response+"}", "spec: {"+tc.current+"}", entry(a, tc.fields)
			holds := remember(a, response, object("1", response, ours))
			if got := holds(object("2", current, ours)); got != tc.want {
				t.Errorf("Holds = %t, want %t\n%s", got, tc.want, tc.reason)
			}
			if got := holds(object("2", current)); got != tc.want {
				t.Errorf("Without managedFields, Holds = %t, want %t\n%s", got, tc.want, tc.reason)
			}
		})
	}
}

func TestHoldsComparesOwnership(t *testing.T) {
	const spec, both, one = `spec: {a: 1, b: false}`, `{"f:spec":{"f:a":{},"f:b":{}}}`, `{"f:spec":{"f:a":{}}}`
	ours := entry(us, both)
	byUpdate := entry(us, both)
	byUpdate.Operation = metav1.ManagedFieldsOperationUpdate
	them := ownership.Applier{Manager: "them", GVK: custom}
	hidden := ownership.Applier{GVK: custom}
	cases := map[string]struct {
		reason  string
		applier ownership.Applier
		current version
		want    bool
	}{
		"SharedField":        {"Another owner takes nothing from us.", us, object("2", spec, entry(them, one), ours), true},
		"LostField":          {"The apply would claim it again.", us, object("2", spec, entry(us, one)), false},
		"LostAll":            {"Equal values do not make them ours.", us, object("2", spec, entry(them, both)), false},
		"ExtraField":         {"The apply would drop it.", us, object("2", spec, entry(us, `{"f:spec":{"f:a":{},"f:b":{},"f:c":{}}}`)), false},
		"OurUpdate":          {"An update's entry is not an apply's.", us, object("2", spec, byUpdate), false},
		"OurStatus":          {"Status has an entry of its own.", us, object("2", spec, ours, entry(ownership.Applier{Manager: "us", Subresource: "status", GVK: custom}, one)), true},
		"OtherAPIVersion":    {"Its paths mean something else.", us, object("2", spec, entry(ownership.Applier{Manager: "us", GVK: custom.GroupKind().WithVersion("v2")}, both)), false},
		"BrokenEntry":        {"What cannot be read is doubt.", us, object("2", spec, entry(us, `[`)), false},
		"Terminating":        {"It is on its way out.", us, object("2", spec+"\nmetadata: {deletionTimestamp: now}", ours), false},
		"HiddenManager":      {"The only applier is us.", hidden, object("2", spec, ours), true},
		"HiddenAmongOthers":  {"Any applier may be us.", hidden, object("2", spec, ours, entry(them, one)), false},
		"ZeroOwned":          {"A Go type dropped it: whoever removed it would have removed its owner.", us, object("2", `spec: {a: 1}`, ours), true},
		"ZeroAtOurVersion":   {"A Go type dropped it: nobody has written since.", us, object("1", `spec: {a: 1}`), true},
		"ZeroWithoutAnOwner": {"Someone may have removed it.", us, object("2", `spec: {a: 1}`), false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			holds := remember(tc.applier, spec, object("1", spec, ours))
			if got := holds(tc.current); got != tc.want {
				t.Errorf("Holds = %t, want %t\n%s", got, tc.want, tc.reason)
			}
		})
	}
}

func TestWhatPathsDoNotTellDependsOnAllButStatus(t *testing.T) {
	cases := map[string]struct {
		reason, intent, response string
		noEntry, partial         bool
	}{
		"Moved":          {reason: "Drift would show under data.", intent: `stringData: {a: x}`, response: `data: {a: eA==}`, partial: true},
		"MovedZero":      {reason: "So it would for an empty value.", intent: `stringData: {a: ""}`, response: `data: {a: ""}`, partial: true},
		"MovedInAList":   {reason: "A list hides nothing.", intent: `l: [{name: a, old: 1}]`, response: `l: [{name: a, new: 1}]`, partial: true},
		"NoEntry":        {reason: "There are no paths.", intent: `a: 1`, response: `a: 1`, noEntry: true, partial: true},
		"DroppedZero":    {reason: "The server omits zeros.", intent: `l: [{name: a, value: ""}]`, response: `l: [{name: a}]`},
		"DroppedEmpties": {reason: "They hold nothing.", intent: `{a: 1, b: [], c: {d: {}, e: null}}`, response: `a: 1`},
		"Rewritten":      {reason: "The response's value is remembered.", intent: `cpu: 1000m`, response: `cpu: "1"`},
		"Shifted":        {reason: "A webhook put an element first.", intent: `l: [{name: a, v: 1}]`, response: `l: [{name: b}, {name: a, v: 1}]`},
		"IgnoredStatus":  {reason: "The server takes no status from this apply.", intent: `{a: 1, status: {b: 1}}`, response: `a: 1`},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var entries []metav1.ManagedFieldsEntry
			if !tc.noEntry {
				entries = append(entries, entry(us, `{"f:a":{}}`))
			}
			holds := remember(us, tc.intent, object("1", tc.response, entries...))
			if !holds(object("1", tc.response, entries...)) {
				t.Error("The response itself does not hold")
			}
			if partial := !holds(object("2", tc.response+"\nforeign: 1", entries...)); partial != tc.partial {
				t.Errorf("A foreign field matters: %t, want %t\n%s", partial, tc.partial, tc.reason)
			}
			if got := holds(object("2", tc.response+"\nstatus: {replicas: 2}", entries...)); got == tc.noEntry {
				t.Errorf("After a change of status, Holds = %t", got)
			}
			if holds(object("1", `a: other`, entries...)) {
				t.Error("A copy with other values holds, because it claims the response's version")
			}
		})
	}
}

func TestStatusApplierLooksAtStatusOnly(t *testing.T) {
	a := ownership.Applier{Manager: "us", Subresource: "status", GVK: custom}
	ours := entry(a, `{"f:status":{"f:phase":{}}}`)
	holds := remember(a, `{spec: {ignored: 1}, status: {phase: A}}`, object("1", `status: {phase: A}`, ours))
	if !holds(object("2", `{spec: {a: 1}, status: {phase: A}}`, ours, entry(us, `{"f:spec":{"f:a":{}}}`))) {
		t.Error("An apply to the spec counts as drift in status")
	}
	if holds(object("2", `status: {phase: B}`, ours)) {
		t.Error("Drift in status is missed")
	}
}

func TestRemovedZeroThatHadMovedIsDrift(t *testing.T) {
	ours := entry(us, `{"f:stringData":{"f:a":{}}}`)
	holds := remember(us, `stringData: {a: ""}`, object("1", `data: {a: "", b: x}`, ours))
	if holds(object("2", `data: {b: x}`, ours)) {
		t.Error("The apply would restore data.a, although its owner has not changed")
	}
}

func BenchmarkHolds(b *testing.B) {
	var elements, members []string
	for i := range 50 {
		elements = append(elements, fmt.Sprintf(`{name: e%d, value: v}`, i))
		members = append(members, fmt.Sprintf(`"k:{\"name\":\"e%d\"}":{".":{},"f:name":{},"f:value":{}}`, i))
	}
	text := "spec: {env: [" + strings.Join(elements, ",") + "]}"
	response := object("1", text, entry(us, `{"f:spec":{"f:env":{`+strings.Join(members, ",")+`}}}`))
	holds := remember(us, text, response)
	for b.Loop() {
		if !holds(response) {
			b.Fatal("The response does not hold")
		}
	}
}

func ExampleApplier_Holds() {
	// We applied an image. The server rewrote it, and added replicas.
	ours := entry(us, `{"f:spec":{"f:image":{}}}`)
	holds := remember(us, `spec: {image: web}`, object("1", `spec: {image: mirror/web, replicas: 1}`, ours))

	fmt.Println("scaled:", holds(object("2", `spec: {image: mirror/web, replicas: 5}`, ours)))
	fmt.Println("edited:", holds(object("3", `spec: {image: other, replicas: 5}`, ours)))
	// Output:
	// scaled: true
	// edited: false
}
