package patch_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/patch"
)

var pod = schema.GroupVersionKind{Version: "v1", Kind: "Pod"}

const stored = `{"spec":{"containers":[{"name":"a","image":"1"},{"name":"b","image":"1"}]}}`

func TestApplyTo(t *testing.T) {
	const one = `{"spec":{"containers":[{"name":"b","image":"2"}]}}`
	cases := map[string]struct {
		reason    string
		patchType types.PatchType
		// want is empty if the patch must fail.
		patch, want string
	}{
		"Merge":     {"It replaces a list.", types.MergePatchType, one, one},
		"Strategic": {"It merges a list by key.", types.StrategicMergePatchType, one, `{"spec":{"containers":[{"name":"a","image":"1"},{"name":"b","image":"2"}]}}`},
		"Directive": {
			"It can delete an element.", types.StrategicMergePatchType,
			`{"spec":{"containers":[{"name":"a","$patch":"delete"}]}}`, `{"spec":{"containers":[{"name":"b","image":"1"}]}}`,
		},
		"NoMergeKey": {"The server refuses it.", types.StrategicMergePatchType, `{"spec":{"containers":[{"image":"2"}]}}`, ""},
		"LongList":   {"Merging it takes quadratic time.", types.StrategicMergePatchType, `{"spec":{"containers":[` + strings.Repeat(`{"name":"a"},`, 300) + `{"name":"b"}]}}`, ""},
		"Operations": {
			"They apply in turn.", types.JSONPatchType,
			`[{"op":"remove","path":"/spec/containers/0"},{"op":"replace","path":"/spec/containers/0/image","value":"2"}]`, one,
		},
		"NoOperations":    {"They change nothing.", types.JSONPatchType, `[]`, stored},
		"FailingTest":     {"The server refuses it.", types.JSONPatchType, `[{"op":"test","path":"/spec/containers/0/image","value":"2"}]`, ""},
		"NotAnOperation":  {"The server refuses it.", types.JSONPatchType, `[1]`, ""},
		"NotAList":        {"The server refuses it.", types.JSONPatchType, `{}`, ""},
		"ManyCopies":      {"Each can double the object.", types.JSONPatchType, `[` + strings.Repeat(`{"op":"copy","from":"/spec","path":"/x"},`, 9) + `{"op":"remove","path":"/x"}]`, ""},
		"NotAnObject":     {"The server refuses it.", types.MergePatchType, `null`, ""},
		"ServerSideApply": {"Only the server can work it out.", types.ApplyPatchType, `spec: {}`, ""},
		"UnknownType":     {"Its meaning is not known.", "application/apply-patch+cbor", `{}`, ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			object, _ := jsontree.Parse([]byte(stored))
			before := runtime.DeepCopyJSON(object)
			var got jsontree.Object
			p, err := patch.Parse(tc.patchType, []byte(tc.patch))
			if err == nil {
				got, err = p.ApplyTo(object, pod)
			}
			if want, _ := jsontree.Parse([]byte(tc.want)); (err != nil) != (tc.want == "") || err == nil && !jsontree.Equal(got, want) {
				t.Errorf("Got %v, %v; want %s\n%s", got, err, tc.want, tc.reason)
			}
			if !jsontree.Equal(object, before) {
				t.Error("The object was changed, and it may be a cache's")
			}
		})
	}
}

func ExamplePatch_HoldsOnlyIdentity() {
	for _, body := range []string{`{"metadata":{"uid":"u"}}`, `{"metadata":{"uid":"u"},"status":{"phase":null}}`, `{}`} {
		p, _ := patch.Parse(types.MergePatchType, []byte(body))
		fmt.Println(p.HoldsOnlyIdentity(), body)
	}
	// Output:
	// true {"metadata":{"uid":"u"}}
	// false {"metadata":{"uid":"u"},"status":{"phase":null}}
	// false {}
}
