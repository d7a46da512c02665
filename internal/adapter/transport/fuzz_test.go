package transport

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/statusquo/statusquo/internal/jsontree"
)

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
