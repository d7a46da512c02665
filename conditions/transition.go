package conditions

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/statusquo/statusquo/internal/noise"
)

// withTransitionTime returns a copy of c whose transition time is source's own
// value, if that fits, and else when, a JSON string. The former keeps what JSON
// would round off. If c has no place for the time, it is returned as it is.
func withTransitionTime[T any](c T, when any, source reflect.Value) T {
	clone := shallowCopy(reflect.ValueOf(c))
	target := reflect.Indirect(clone)
	switch target.Kind() {
	case reflect.Map:
		key, value := reflect.ValueOf(noise.TransitionTime), reflect.New(target.Type().Elem())
		if !key.CanConvert(target.Type().Key()) || !decode(when, value) {
			return c
		}
		target.SetMapIndex(key.Convert(target.Type().Key()), value.Elem())
	case reflect.Struct:
		field := transitionTimeField(target)
		if !field.CanSet() {
			return c
		}
		if from := transitionTimeField(reflect.Indirect(source)); from.IsValid() && from.CanInterface() && from.Type() == field.Type() {
			field.Set(from)
		} else if value := reflect.New(field.Type()); decode(when, value) {
			field.Set(value.Elem())
		}
	default:
		return c
	}
	return clone.Interface().(T)
}

func decode(value any, into reflect.Value) bool {
	data, err := json.Marshal(value)
	return err == nil && json.Unmarshal(data, into.Interface()) == nil
}

// shallowCopy returns a copy of v whose own fields or keys can be set.
func shallowCopy(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Pointer && !v.IsNil() {
		return shallowCopy(v.Elem()).Addr().Convert(v.Type())
	}
	clone := reflect.New(v.Type()).Elem()
	if v.Kind() != reflect.Map {
		clone.Set(v)
		return clone
	}
	clone.Set(reflect.MakeMapWithSize(v.Type(), v.Len()+1))
	for key, value := range v.Seq2() {
		clone.SetMapIndex(key, value)
	}
	return clone
}

// transitionTimeField looks through embedded structs, but not through embedded
// pointers, whose target the caller's condition shares.
func transitionTimeField(v reflect.Value) reflect.Value {
	if v.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	for i := range v.NumField() {
		field := v.Type().Field(i)
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == noise.TransitionTime || field.Name == "LastTransitionTime" {
			return v.Field(i)
		}
		if field.Anonymous {
			if found := transitionTimeField(v.Field(i)); found.IsValid() {
				return found
			}
		}
	}
	return reflect.Value{}
}
