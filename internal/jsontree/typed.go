package jsontree

import (
	"encoding"
	stdjson "encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
)

// An encoder returns the tree of a Go value's JSON encoding. It reports a failure
// through failed, which spares every level of the walk a check.
//
// Conversion is most of the cost of judging a typed object, and this is several
// times as fast as apimachinery's converter. It handles only the plain shapes
// that API types are made of, and leaves every other to the JSON encoder.
type encoder func(v reflect.Value, failed *error) any

var encoders sync.Map // reflect.Type to encoder

func encoderOf(t reflect.Type) encoder {
	if found, ok := encoders.Load(t); ok {
		return found.(encoder)
	}
	made := newEncoder(t)
	encoders.Store(t, made)
	return made
}

// lazily puts off making an encoder, since a type may contain itself.
func lazily(t reflect.Type) encoder {
	get := sync.OnceValue(func() encoder { return encoderOf(t) })
	return func(v reflect.Value, failed *error) any { return get()(v, failed) }
}

func encodesItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[stdjson.Marshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

func newEncoder(t reflect.Type) encoder {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[metav1.Time]():
		return encodeTime
	case t == reflect.TypeFor[map[string]string]():
		return nilOr(encodeStringMap)
	case encodesItself(t), t == reflect.TypeFor[stdjson.Number]():
		return viaJSON
	case kind == reflect.String:
		return func(v reflect.Value, _ *error) any { return v.String() }
	case kind == reflect.Bool:
		return func(v reflect.Value, _ *error) any { return v.Bool() }
	case kind >= reflect.Int && kind <= reflect.Int64:
		return func(v reflect.Value, _ *error) any { return v.Int() }
	case kind == reflect.Pointer:
		element := lazily(t.Elem())
		return nilOr(func(v reflect.Value, failed *error) any { return element(v.Elem(), failed) })
	case kind == reflect.Interface:
		return nilOr(func(v reflect.Value, failed *error) any { return encoderOf(v.Elem().Type())(v.Elem(), failed) })
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return nilOr(listEncoder(lazily(t.Elem())))
	case kind == reflect.Map && t.Key().Kind() == reflect.String:
		return nilOr(mapEncoder(lazily(t.Elem())))
	case kind == reflect.Struct:
		if fields, plain := fieldsOf(t, nil, nil); plain {
			return structEncoder(fields)
		}
	}
	return viaJSON
}

func viaJSON(v reflect.Value, failed *error) (tree any) {
	if v.CanAddr() {
		v = v.Addr()
	}
	data, err := json.Marshal(v.Interface())
	if err == nil {
		err = json.Unmarshal(data, &tree)
	}
	if err != nil {
		*failed = err
	}
	return tree
}

func nilOr(encode encoder) encoder {
	return func(v reflect.Value, failed *error) any {
		if v.IsNil() {
			return nil
		}
		return encode(v, failed)
	}
}

func encodeTime(v reflect.Value, _ *error) any {
	t, _ := reflect.TypeAssert[metav1.Time](v)
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format(time.RFC3339)
}

func encodeStringMap(v reflect.Value, _ *error) any {
	out := make(Object, v.Len())
	for key, value := range v.Interface().(map[string]string) {
		out[key] = value
	}
	return out
}

func listEncoder(element encoder) encoder {
	return func(v reflect.Value, failed *error) any {
		out := make([]any, v.Len())
		for i := range out {
			out[i] = element(v.Index(i), failed)
		}
		return out
	}
}

func mapEncoder(element encoder) encoder {
	return func(v reflect.Value, failed *error) any {
		out := make(Object, v.Len())
		for entries := v.MapRange(); entries.Next(); {
			out[entries.Key().String()] = element(entries.Value(), failed)
		}
		return out
	}
}

type structField struct {
	name                string
	index               []int
	omitEmpty, omitZero bool
	encode              encoder
}

// fieldsOf adds the fields of t, which is embedded at index, to fields. It
// returns false where encoding/json has rules that are not repeated here.
func fieldsOf(t reflect.Type, index []int, fields []structField) (_ []structField, plain bool) {
	for i := range t.NumField() {
		field := t.Field(i)
		tag := field.Tag.Get("json")
		if tag == "-" || !field.IsExported() && !field.Anonymous {
			continue
		}
		parts := strings.Split(tag, ",")
		name, options, at := parts[0], parts[1:], append(slices.Clip(index), i)
		if !field.IsExported() || slices.Contains(options, "string") || strings.ContainsAny(name, `"'\`+"`") {
			return nil, false
		}
		if field.Anonymous && name == "" {
			if field.Type.Kind() != reflect.Struct {
				return nil, false
			}
			if fields, plain = fieldsOf(field.Type, at, fields); !plain {
				return nil, false
			}
			continue
		}
		if name == "" {
			name = field.Name
		}
		omitZero := slices.Contains(options, "omitzero")
		// metav1.Time is asked below. Any other type may have its own idea of zero.
		_, ownZero := reflect.PointerTo(field.Type).MethodByName("IsZero")
		if _, has := field.Type.MethodByName("IsZero"); omitZero && (ownZero || has) && field.Type != reflect.TypeFor[metav1.Time]() ||
			slices.ContainsFunc(fields, func(other structField) bool { return other.name == name }) {
			return nil, false
		}
		fields = append(fields, structField{name, at, slices.Contains(options, "omitempty"), omitZero, lazily(field.Type)})
	}
	return fields, true
}

func structEncoder(fields []structField) encoder {
	return func(v reflect.Value, failed *error) any {
		out := Object{}
		for i := range fields {
			field := &fields[i]
			if value := v.FieldByIndex(field.index); (!field.omitEmpty || !isEmpty(value)) && (!field.omitZero || !isZero(value)) {
				out[field.name] = field.encode(value, failed)
			}
		}
		return out
	}
}

func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Array, reflect.Map, reflect.Slice, reflect.String:
		return v.Len() == 0
	case reflect.Struct:
		return false
	default:
		return v.IsZero()
	}
}

func isZero(v reflect.Value) bool {
	if t, ok := reflect.TypeAssert[metav1.Time](v); ok {
		return t.IsZero()
	}
	return v.IsZero()
}
