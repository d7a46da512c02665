package transport

import (
	"bytes"
	"errors"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
)

// A protobufListScanner reads a list one field at a time. The stream is the magic bytes
// and a runtime.Unknown, whose field 1 has the kind and whose field 2 is the list. The
// list's field 1 is its metadata, and each field 2 is an item.
type protobufListScanner struct {
	listHeader
	begun bool
	// left counts the bytes of the list that are yet to be read, once that has started.
	left uint64
}

func (protobufFormat) newListScanner() listScanner { return &protobufListScanner{} }

func (l *protobufListScanner) next(data []byte) (item wireObject, size int, ok bool) {
	if !l.begun {
		if len(data) < len(magic) {
			return wireObject{}, 0, true
		}
		l.begun = true
		return wireObject{}, len(magic), bytes.HasPrefix(data, magic)
	}

	number, length, headSize, err := fieldHead(data)
	if err != nil {
		return wireObject{}, 0, errors.Is(err, io.ErrUnexpectedEOF)
	}
	inList := l.left > 0
	if !inList && number == 2 {
		l.left = length
		return wireObject{}, headSize, length > 0
	}
	if length > uint64(len(data)-headSize) {
		return wireObject{}, 0, true
	}
	size = headSize + int(length)
	value := data[headSize:size]
	if !inList {
		l.apiVersion = string(field(value, 1))
		l.kind = string(field(value, 2))
		return wireObject{}, size, number == 1
	}
	if uint64(size) > l.left {
		return wireObject{}, 0, false
	}
	l.left -= uint64(size)
	l.complete = l.left == 0
	return l.listField(number, value), size, true
}

func (l *protobufListScanner) listField(number protowire.Number, value []byte) (item wireObject) {
	switch number {
	case 1:
		l.resourceVersion = string(field(value, 2))
		l.continueToken = string(field(value, 3))
	case 2:
		item = wireObject{apiVersion: l.apiVersion, kind: l.itemKind(), raw: value}
		item.readMetadata()
	}
	return item
}

// fieldHead reads the tag and the length of a field that holds a message. size is of those two.
func fieldHead(data []byte) (number protowire.Number, length uint64, size int, err error) {
	number, wireType, tagSize := protowire.ConsumeTag(data)
	if tagSize < 0 {
		return 0, 0, 0, protowire.ParseError(tagSize)
	}
	if wireType != protowire.BytesType {
		return 0, 0, 0, errors.New("the field holds no message")
	}
	length, lengthSize := protowire.ConsumeVarint(data[tagSize:])
	return number, length, tagSize + lengthSize, protowire.ParseError(lengthSize)
}
