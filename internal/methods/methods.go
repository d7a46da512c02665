// Package methods tells whether a wrapper can stand in for a value. Go cannot add
// methods at run time, so a wrapper hides those that it was not written for, and
// a type assertion that needs one fails.
package methods

import (
	"reflect"
	"slices"
)

// upstream holds the packages for whose types the wrappers were written. Those types
// are unexported, and what they export beyond their interfaces is not meant for use.
var upstream = []string{
	"k8s.io/client-go/tools/cache",
	"sigs.k8s.io/controller-runtime/pkg/cache",
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue",
}

// PackageOf returns the import path of the type of value, or of what value points to.
func PackageOf(value any) string {
	t := reflect.TypeOf(value)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.PkgPath()
}

// Hidden returns the names of value's exported methods that wrapper lacks. It returns
// none for the caches, informers and queues of client-go and controller-runtime.
func Hidden(value, wrapper any) []string {
	if slices.Contains(upstream, PackageOf(value)) {
		return nil
	}
	var hidden []string
	valueType, wrapperType := reflect.TypeOf(value), reflect.TypeOf(wrapper)
	for i := range valueType.NumMethod() {
		name := valueType.Method(i).Name
		if _, kept := wrapperType.MethodByName(name); !kept {
			hidden = append(hidden, name)
		}
	}
	return hidden
}
