package transport

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"
)

// A jsonListScanner reads a list one field or one item at a time. The API server writes
// the kind and the metadata of a list before its items for a built-in kind, and after
// them for a custom resource, whose items state their own kind.
//
// A decoder cannot go on after it has run out of data, so each piece gets a new one.
type jsonListScanner struct {
	listHeader
	inItems bool
	// tried is the size at which the next piece was last found incomplete.
	tried int
}

func (jsonFormat) newListScanner() listScanner { return &jsonListScanner{} }

func (l *jsonListScanner) next(data []byte) (item wireObject, size int, ok bool) {
	rest := trimSeparators(data)
	// Scanning a large item anew after each read would take quadratic time.
	isTooSoon := len(data) < 2*l.tried && !endsWithBrace(data)
	if len(rest) == 0 || isTooSoon {
		return wireObject{}, 0, true
	}
	var err error
	switch first := rest[0]; {
	case l.inItems && first != ']':
		item, rest, err = l.item(rest)
	case first == '"':
		rest, err = l.field(rest)
	default:
		// This is the start of the list, the end of its items, or its own end.
		l.inItems = false
		l.complete = first == '}'
		rest = rest[1:]
	}
	if err != nil {
		l.tried = len(data)
		return wireObject{}, 0, isIncomplete(err)
	}
	l.tried = 0
	return item, len(data) - len(rest), true
}

// item gives an item of a built-in kind the apiVersion and the kind that it has outside a list.
func (l *jsonListScanner) item(data []byte) (item wireObject, rest []byte, err error) {
	var header jsonHeader
	rest, err = decodeFirst(data, &header)
	item = header.of(data[:len(data)-len(rest)])
	if err != nil || item.kind != "" {
		return item, rest, err
	}
	if l.itemKind() == "" {
		return wireObject{}, rest, nil
	}
	item.apiVersion = l.apiVersion
	item.kind = l.itemKind()
	item.raw = fmt.Appendf(nil, `{"kind":%q,"apiVersion":%q,%s`, item.kind, item.apiVersion, item.raw[1:])
	return item, rest, nil
}

// field reads one of the list's own fields. Of its items it reads only the opening bracket.
func (l *jsonListScanner) field(data []byte) (rest []byte, err error) {
	var name string
	if rest, err = decodeFirst(data, &name); err != nil {
		return nil, err
	}
	rest = trimSeparators(rest)
	switch {
	case len(rest) == 0:
		return nil, io.ErrUnexpectedEOF
	case name == "items" && rest[0] == '[':
		l.inItems = true
		return rest[1:], nil
	case name == "apiVersion":
		return decodeFirst(rest, &l.apiVersion)
	case name == "kind":
		return decodeFirst(rest, &l.kind)
	case name == "metadata":
		var metadata metav1.ListMeta
		rest, err = decodeFirst(rest, &metadata)
		l.resourceVersion = metadata.ResourceVersion
		l.continueToken = metadata.Continue
		return rest, err
	default:
		return decodeFirst(rest, &json.RawMessage{})
	}
}

// decodeFirst decodes the value that data starts with, and returns what follows it.
func decodeFirst(data []byte, into any) (rest []byte, err error) {
	decoder := kjson.NewDecoderCaseSensitivePreserveInts(bytes.NewReader(data))
	err = decoder.Decode(into)
	return data[decoder.InputOffset():], err
}
