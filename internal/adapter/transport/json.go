package transport

import (
	"bytes"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
)

type jsonFormat struct{}

func (jsonFormat) mediaType() string { return runtime.ContentTypeJSON }

func (jsonFormat) scanObject(data []byte) (wireObject, bool) {
	if !endsWithBrace(data) {
		return wireObject{}, false
	}
	s := jsonScanner{data: data}
	object := s.object()
	return object, !s.failed && len(bytes.TrimSpace(data[s.at:])) == 0
}

// endsWithBrace is a quick test for whether data may end with a complete object.
func endsWithBrace(data []byte) bool { return bytes.HasSuffix(bytes.TrimSpace(data), []byte("}")) }

func (jsonFormat) scanEvent(stream []byte) (eventType string, object wireObject, size int, ok bool) {
	// Events end in a newline, but a client acts on one as soon as it has the last brace.
	mayBeComplete := bytes.HasSuffix(stream, []byte("}")) || bytes.Contains(bytes.TrimLeft(stream, "\n"), []byte("\n"))
	if !mayBeComplete {
		return "", object, 0, true
	}
	s := jsonScanner{data: stream}
	s.fields(func(name []byte) {
		switch string(name) {
		case "type":
			eventType = s.text()
		case "object":
			object = s.object()
		default:
			s.skip()
		}
	})
	if s.failed {
		return "", object, 0, s.isAtEnd()
	}
	return eventType, object, s.at, true
}

// object reads an object's header.
func (s *jsonScanner) object() (o wireObject) {
	s.skipSpace()
	start := s.at
	s.fields(func(name []byte) {
		switch string(name) {
		case "apiVersion":
			o.apiVersion = s.text()
		case "kind":
			o.kind = s.text()
		case "metadata":
			s.metadata(&o)
		default:
			s.skip()
		}
	})
	o.raw = s.data[start:s.at]
	return o
}

func (s *jsonScanner) metadata(o *wireObject) {
	s.fields(func(name []byte) {
		switch string(name) {
		case "namespace":
			o.namespace = s.text()
		case "name":
			o.name = s.text()
		case "uid":
			o.uid = types.UID(s.text())
		case "resourceVersion":
			o.resourceVersion = s.text()
		default:
			s.skip()
		}
	})
}

func (jsonFormat) decode(object wireObject, _ bool) engine.Object {
	tree, err := jsontree.Parse(object.raw)
	if err != nil {
		return nil
	}
	return &unstructured.Unstructured{Object: tree}
}

func (jsonFormat) decodeMetadata(object wireObject, into *metav1.PartialObjectMetadata) error {
	return json.Unmarshal(object.raw, into)
}

func (jsonFormat) encode(object wireObject) ([]byte, error) { return object.raw, nil }

func (jsonFormat) marshal(object engine.Object) ([]byte, error) { return json.Marshal(object) }
