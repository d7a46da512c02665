package client

import (
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Newer releases of controller-runtime can make a cached read wait for the
// client's own writes. The oldest supported one has no such option to compile against.
var waitSwitch, readsMayWait = reflect.TypeFor[client.GetOptions]().FieldByName("DisableReadYourWritesConsistency")

// noWait keeps the library's own reads from waiting, which for an object outside a
// filtered cache would use up the write's deadline. The ledger tells a stale copy.
type noWait struct{}

func (noWait) ApplyToGet(options *client.GetOptions) {
	if readsMayWait && waitSwitch.Type.Kind() == reflect.Bool {
		reflect.ValueOf(options).Elem().FieldByIndex(waitSwitch.Index).SetBool(true)
	}
}
