package transport

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	kjson "sigs.k8s.io/json"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
)

type jsonFormat struct{}

func (jsonFormat) mediaType() string { return runtime.ContentTypeJSON }

// A jsonHeader has the fields by which an object is filed.
type jsonHeader struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        struct {
		Namespace       string    `json:"namespace"`
		Name            string    `json:"name"`
		UID             types.UID `json:"uid"`
		ResourceVersion string    `json:"resourceVersion"`
	} `json:"metadata"`
}

// of returns the object that has this header, and raw as its encoding.
func (h jsonHeader) of(raw []byte) wireObject {
	return wireObject{
		apiVersion:      h.APIVersion,
		kind:            h.Kind,
		namespace:       h.Metadata.Namespace,
		name:            h.Metadata.Name,
		uid:             h.Metadata.UID,
		resourceVersion: h.Metadata.ResourceVersion,
		raw:             raw,
	}
}

func (jsonFormat) scanObject(data []byte) (wireObject, bool) {
	var header jsonHeader
	ok := endsWithBrace(data) && kjson.UnmarshalCaseSensitivePreserveInts(data, &header) == nil
	return header.of(bytes.TrimSpace(data)), ok
}

// endsWithBrace is a quick test for whether data may end with a complete object.
func endsWithBrace(data []byte) bool { return bytes.HasSuffix(bytes.TrimSpace(data), []byte("}")) }

// isIncomplete reports whether more data may mend the error of a decoder.
func isIncomplete(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func (jsonFormat) scanEvent(stream []byte) (eventType string, object wireObject, size int, ok bool) {
	// Events end in a newline, but a client acts on one as soon as it has the last brace.
	mayBeComplete := bytes.HasSuffix(stream, []byte("}")) || bytes.Contains(bytes.TrimLeft(stream, "\n"), []byte("\n"))
	if !mayBeComplete {
		return "", object, 0, true
	}
	decoder := kjson.NewDecoderCaseSensitivePreserveInts(bytes.NewReader(stream))
	// The fields are decoded one by one, since only that tells where the object starts and ends.
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var name json.Token
		if name, err = decoder.Token(); err != nil {
			break
		}
		switch name {
		case "type":
			err = decoder.Decode(&eventType)
		case "object":
			object, err = nextObject(decoder, stream)
		default:
			err = decoder.Decode(&json.RawMessage{})
		}
	}
	if err == nil {
		_, err = decoder.Token()
	}
	if err != nil {
		return "", object, 0, isIncomplete(err)
	}
	return eventType, object, int(decoder.InputOffset()), true
}

// nextObject scans the next value of a decoder that reads data.
func nextObject(decoder kjson.Decoder, data []byte) (wireObject, error) {
	var header jsonHeader
	start := decoder.InputOffset()
	err := decoder.Decode(&header)
	return header.of(trimSeparators(data[start:decoder.InputOffset()])), err
}

// trimSeparators returns data from its first value or bracket on.
func trimSeparators(data []byte) []byte { return bytes.TrimLeft(data, ",: \t\r\n") }

func (f jsonFormat) decode(object wireObject, _ bool) engine.Object {
	_, decoded := f.decodeBody(object.raw, true)
	return decoded
}

func (jsonFormat) decodeBody(data []byte, _ bool) (wireObject, engine.Object) {
	tree, err := jsontree.Parse(data)
	if err != nil {
		return wireObject{}, nil
	}
	decoded := &unstructured.Unstructured{Object: tree}
	return wireObject{
		apiVersion:      decoded.GetAPIVersion(),
		kind:            decoded.GetKind(),
		namespace:       decoded.GetNamespace(),
		name:            decoded.GetName(),
		uid:             decoded.GetUID(),
		resourceVersion: decoded.GetResourceVersion(),
		raw:             bytes.TrimSpace(data),
	}, decoded
}

func (jsonFormat) decodeMetadata(object wireObject, into *metav1.PartialObjectMetadata) error {
	return json.Unmarshal(object.raw, into)
}

func (jsonFormat) encode(object wireObject) ([]byte, error) { return object.raw, nil }

func (jsonFormat) marshal(object engine.Object) ([]byte, error) { return json.Marshal(object) }
