package transport

import (
	"bytes"
	"encoding/json"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/statusquo/statusquo/internal/jsontree"
)

// FuzzListInPieces checks that a list is read the same however its bytes arrive.
func FuzzListInPieces(f *testing.F) {
	f.Add([]byte(widgetList("5", widget("a", "1"), widget("b", "2"))), uint8(3))
	f.Add([]byte(`{"kind":"AList","apiVersion":"v1","metadata":{"continue":"c"},"items":[{"metadata":{"name":"a"}}]}`), uint8(0))
	f.Add([]byte("k8s\x00\n\x0b\n\x02v1\x12\x05AList\x12\x0c\n\x03\x12\x015\x12\x05\n\x03\n\x01a"), uint8(1))
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		for _, format := range []format{jsonFormat{}, protobufFormat{}} {
			// The scanner may wait in vain for the rest of malformed JSON, which only costs skips.
			if format == (jsonFormat{}) && !json.Valid(data) {
				continue
			}
			wantHeader, wantItems := scanList(format, data, len(data)+1)
			header, items := scanList(format, data, int(size)+1)
			if !header.complete && !wantHeader.complete {
				continue
			}
			if header != wantHeader || !reflect.DeepEqual(items, wantItems) {
				t.Errorf("In pieces it is %+v %+v, and at once %+v %+v", header, items, wantHeader, wantItems)
			}
		}
	})
}

// FuzzProtobuf checks that the scanner agrees with the generated code on whatever that has
// written, and that no message makes the other readers of protobuf panic.
func FuzzProtobuf(f *testing.F) {
	pod, _ := (&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "p", UID: "u", ResourceVersion: "1"}}).Marshal()
	f.Add(pod)
	f.Add([]byte("\x12\x08\x3a\x06\n\x02v1\x18\x01\x1a\x04\x1a\x02v1"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		object := wireObject{apiVersion: "v1", kind: "Pod", raw: raw}
		definitionIn(object)
		want := protobufFormat{}.decode(object, false)
		if want == nil {
			return
		}
		data, err := protobufFormat{}.marshal(want)
		got, ok := protobufFormat{}.scanObject(data)
		if err != nil || !ok || got.gvk() != object.gvk() {
			t.Fatalf("The scanner finds %+v, %t after the error %v", got, ok, err)
		}
		sameName := got.namespace == want.GetNamespace() && got.name == want.GetName()
		sameVersion := got.uid == want.GetUID() && got.resourceVersion == want.GetResourceVersion()
		if !sameName || !sameVersion {
			t.Errorf("The scanner finds %+v in %+v", got, want)
		}
	})
}

// FuzzParseURL checks that a target, written out again, is the end of its path.
func FuzzParseURL(f *testing.F) {
	f.Add("/api/v1/namespaces/a/status")
	f.Add("/k8s/api/c/apis/apps/v1/namespaces/a/deployments/b/scale/")
	f.Fuzz(func(t *testing.T, path string) {
		target, ok := ParseURL(&url.URL{Path: path})
		if !ok {
			return
		}
		parts := []string{"apis", target.Resource.Group, target.Version}
		if target.Resource.Group == "" {
			parts[0] = "api"
		}
		if target.Namespace != "" {
			parts = append(parts, "namespaces", target.Namespace)
		}
		parts = append(parts, target.Resource.Resource, target.Name, target.Subresource)
		parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
		if !strings.HasSuffix(strings.TrimSuffix(path, "/"), strings.Join(parts, "/")) {
			t.Errorf("%q names %+v", path, target)
		}
	})
}

// FuzzScanners checks that no body makes a scanner panic or claim more bytes than it was
// given, and that the header of any valid JSON is what the decoder finds.
func FuzzScanners(f *testing.F) {
	const object = `{"kind":"A","spec":["}\\",{"metadata":1}],"metadata":{"name":"a\u00e9","uid":"u","resourceVersion":"7"}}`
	f.Add([]byte(object))
	f.Add([]byte(`{"type":"ADDED","object":` + object + "}\n"))
	f.Add([]byte(`{"kind":"AList","items":[` + object + `],"metadata":{"continue":"c"}}`))
	f.Add([]byte("k8s\x00\n\x07\n\x02v1\x12\x01A\x12\x05\n\x03\n\x01a"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, format := range []format{jsonFormat{}, protobufFormat{}} {
			if object, ok := format.scanObject(data); ok {
				format.decode(object, false)
			}
			if _, _, size, _ := format.scanEvent(data); size > len(data) {
				t.Fatalf("An event of %d bytes was found in %d", size, len(data))
			}
			list := format.newListScanner()
			for rest := data; !list.header().complete; {
				_, size, ok := list.next(rest)
				if !ok || size == 0 {
					break
				}
				rest = rest[size:]
			}
		}

		object, ok := jsonFormat{}.scanObject(data)
		tree, err := jsontree.Parse(data)
		// The server never repeats a key, and the two would disagree on which one counts.
		again, _ := json.Marshal(tree)
		if !ok || err != nil || bytes.Count(again, []byte(":")) != bytes.Count(data, []byte(":")) {
			return
		}
		metadata := jsontree.Child(tree, "metadata")
		if object.name != jsontree.String(metadata, "name") || object.resourceVersion != jsontree.String(metadata, "resourceVersion") {
			t.Fatalf("The scanner finds %q at %q in %s", object.name, object.resourceVersion, data)
		}
	})
}
