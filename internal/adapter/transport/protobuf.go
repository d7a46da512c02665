package transport

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/builtin"
	"github.com/statusquo/statusquo/internal/engine"
)

// protobufFormat is the encoding of built-in kinds. The field numbers in this file
// are those of apimachinery's generated.proto files.
type protobufFormat struct{}

// magic comes before a runtime.Unknown, which holds the kind and the object.
var magic = []byte("k8s\x00")

// A message is a generated Kubernetes type.
type message interface {
	engine.Object
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

func (protobufFormat) mediaType() string { return runtime.ContentTypeProtobuf }

// scanObject reads a runtime.Unknown, whose field 1 has the apiVersion and the kind, and whose field 2 is the object.
func (protobufFormat) scanObject(data []byte) (wireObject, bool) {
	envelope, hasMagic := bytes.CutPrefix(data, magic)
	typeMeta := field(envelope, 1)
	object := wireObject{
		apiVersion: string(field(typeMeta, 1)),
		kind:       string(field(typeMeta, 2)),
		raw:        field(envelope, 2),
	}
	object.readMetadata()
	return object, hasMagic && object.raw != nil
}

// readMetadata reads the ObjectMeta, which is field 1 of every kind.
func (o *wireObject) readMetadata() {
	for number, value := range fieldsOf(field(o.raw, 1)) {
		switch number {
		case 1:
			o.name = string(value)
		case 3:
			o.namespace = string(value)
		case 5:
			o.uid = types.UID(value)
		case 6:
			o.resourceVersion = string(value)
			return // The server writes fields in order.
		}
	}
}

// scanEvent reads a length and a WatchEvent, whose field 1 is its type, and whose field 2 wraps the object.
func (f protobufFormat) scanEvent(stream []byte) (eventType string, object wireObject, size int, ok bool) {
	const lengthSize = 4
	if len(stream) < lengthSize {
		return "", object, 0, true
	}
	length := binary.BigEndian.Uint32(stream)
	if uint64(len(stream)-lengthSize) < uint64(length) {
		return "", object, 0, true
	}
	size = lengthSize + int(length)
	event := stream[lengthSize:size]
	object, ok = f.scanObject(field(field(event, 2), 1))
	return string(field(event, 1)), object, size, ok
}

// fieldsOf yields the fields of a message in order, and stops at one that is malformed.
// The value of a field that has no length of its own is its encoding.
func fieldsOf(data []byte) iter.Seq2[protowire.Number, []byte] {
	return func(yield func(protowire.Number, []byte) bool) {
		for len(data) > 0 {
			number, value, size := firstField(data)
			if size < 0 || !yield(number, value) {
				return
			}
			data = data[size:]
		}
	}
}

// firstField returns a negative size if the field is malformed.
func firstField(data []byte) (number protowire.Number, value []byte, size int) {
	number, wireType, tagSize := protowire.ConsumeTag(data)
	if tagSize < 0 {
		return 0, nil, tagSize
	}
	data = data[tagSize:]
	if wireType == protowire.BytesType {
		value, size = protowire.ConsumeBytes(data)
	} else {
		size = protowire.ConsumeFieldValue(number, wireType, data)
		value = data[:max(size, 0)]
	}
	if size < 0 {
		return 0, nil, size
	}
	return number, value, tagSize + size
}

func field(data []byte, want protowire.Number) []byte {
	for number, value := range fieldsOf(data) {
		if number == want {
			return value
		}
	}
	return nil
}

func (protobufFormat) decode(object wireObject, mayLoseEmpty bool) engine.Object {
	empty, _ := builtin.New(object.gvk())
	typed, ok := empty.(message)
	if !ok || typed.Unmarshal(object.raw) != nil {
		return nil
	}
	again, err := typed.Marshal()
	if err != nil || !keepsFields(again, object.raw, mayLoseEmpty) {
		return nil
	}
	typed.GetObjectKind().SetGroupVersionKind(object.gvk())
	return typed
}

func (f protobufFormat) decodeBody(data []byte, mayLoseEmpty bool) (wireObject, engine.Object) {
	object, ok := f.scanObject(data)
	if !ok {
		return object, nil
	}
	return object, f.decode(object, mayLoseEmpty)
}

// keepsFields reports whether a message that was decoded and encoded again still has
// all of the original. A Go type drops the fields that it does not know, and one that
// is newer than the sender's adds empty ones. A newer server does that to what it stores.
func keepsFields(again, original []byte, mayLoseEmpty bool) bool {
	if bytes.Equal(again, original) {
		return true
	}
	kept := map[protowire.Number][][]byte{}
	for number, value := range fieldsOf(again) {
		kept[number] = append(kept[number], value)
	}
	for number, value := range fieldsOf(original) {
		candidates := kept[number]
		if len(candidates) == 0 {
			isEmpty := len(bytes.Trim(value, "\x00")) == 0
			if isEmpty && mayLoseEmpty {
				continue
			}
			return false
		}
		if !keepsFields(candidates[0], value, mayLoseEmpty) {
			return false
		}
		kept[number] = candidates[1:]
	}
	return true
}

func (protobufFormat) decodeMetadata(object wireObject, into *metav1.PartialObjectMetadata) error {
	return into.Unmarshal(object.raw)
}

func (protobufFormat) encode(object wireObject) ([]byte, error) {
	envelope := runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: object.apiVersion, Kind: object.kind}, Raw: object.raw}
	data, err := envelope.Marshal()
	return slices.Concat(magic, data), err
}

func (f protobufFormat) marshal(object engine.Object) ([]byte, error) {
	raw, err := object.(message).Marshal() // decode returns no other type.
	if err != nil {
		return nil, err
	}
	apiVersion, kind := object.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	return f.encode(wireObject{apiVersion: apiVersion, kind: kind, raw: raw})
}
