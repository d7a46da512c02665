package builtin_test

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/builtin"
	"github.com/statusquo/statusquo/internal/jsontree"
)

func ExamplePortable() {
	claim := jsontree.Object{"kind": "PersistentVolumeClaim", "metadata": jsontree.Object{"name": "data", "creationTimestamp": nil}}
	fmt.Println(builtin.Portable(schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "StatefulSet"}, claim))
	fmt.Println(builtin.Portable(schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Database"}, claim))
	// Output:
	// map[metadata:map[name:data]]
	// map[kind:PersistentVolumeClaim metadata:map[creationTimestamp:<nil> name:data]]
}
