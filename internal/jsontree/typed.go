package jsontree

import (
	"encoding"
	stdjson "encoding/json"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
)

// treeOf returns the tree of v's JSON encoding.
func treeOf(v any) (Object, error) {
	if isPlain(reflect.TypeOf(v)) {
		return runtime.DefaultUnstructuredConverter.ToUnstructured(v)
	}
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// Decode does what a client does with a response: it merges tree into what the pointer
// into points to. The result shares no memory with tree.
func Decode(tree Object, into any) error {
	data, err := json.Marshal(tree)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

var plainTypes sync.Map // reflect.Type to bool

// isPlain reports whether apimachinery's converter gives for the pointer type t what
// encoding/json would, as it does for usual API types. The converter lacks some of that
// package's rules, and a field that it missed would hide a change. But it is three times
// as fast on a large status, which a deferral needs to stay ten times as fast as a request.
func isPlain(t reflect.Type) bool {
	if known, found := plainTypes.Load(t); found {
		return known.(bool)
	}
	plain := t.Kind() == reflect.Pointer && visited{}.isPlain(t)
	plainTypes.Store(t, plain)
	return plain
}

// visited ends the walk through a type that contains itself.
type visited map[reflect.Type]bool

func (v visited) isPlain(t reflect.Type) bool {
	if v[t] {
		return true
	}
	v[t] = true
	pointer := reflect.PointerTo(t)
	if pointer.Implements(reflect.TypeFor[stdjson.Marshaler]()) {
		return t.Kind() == reflect.Struct // The converter does not ask a string or a number.
	}
	if pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()) || t == reflect.TypeFor[stdjson.Number]() {
		return false
	}
	switch t.Kind() {
	case reflect.String, reflect.Bool, reflect.Int, reflect.Int32, reflect.Int64, reflect.Uint8, reflect.Float64:
		return true
	case reflect.Pointer, reflect.Slice:
		return v.isPlain(t.Elem())
	case reflect.Map:
		return t.Key().Kind() == reflect.String && v.isPlain(t.Elem())
	case reflect.Struct:
		return v.hasPlainFields(t, map[string]bool{})
	default:
		return false
	}
}

// hasPlainFields takes the names that the structs around an inlined one have used.
func (v visited) hasPlainFields(t reflect.Type, names map[string]bool) bool {
	for i := range t.NumField() {
		field := t.Field(i)
		tag, hasTag := field.Tag.Lookup("json")
		name, options, _ := strings.Cut(tag, ",")
		hasRuleOfItsOwn := !hasTag || !field.IsExported() || name == "-" || strings.Contains(options, "string")
		var plain bool
		switch {
		case tag == "-":
			plain = true
		case hasRuleOfItsOwn:
			plain = false
		case name == "":
			isInlined := field.Anonymous && field.Type.Kind() == reflect.Struct
			plain = isInlined && v.hasPlainFields(field.Type, names)
		default:
			plain = !names[name] && v.isPlain(field.Type)
			names[name] = true
		}
		if !plain {
			return false
		}
	}
	return true
}
