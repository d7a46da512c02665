package baseline

import (
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Newer releases of controller-runtime can make a cached read wait for the
// client's own writes. The oldest supported one has no such option to compile against.
var waitSwitch, canWait = reflect.TypeFor[client.GetOptions]().FieldByName("DisableReadYourWritesConsistency")

// ClientsMayWait reports whether a client's reads may wait for its writes.
func ClientsMayWait() bool { return canWait }

// noWait keeps a baseline's read from waiting, which for an object outside a
// filtered cache would use up the write's deadline. The ledger tells a stale copy.
type noWait struct{}

func (noWait) ApplyToGet(options *client.GetOptions) {
	if canWait && waitSwitch.Type.Kind() == reflect.Bool {
		reflect.ValueOf(options).Elem().FieldByIndex(waitSwitch.Index).SetBool(true)
	}
}
