package perkind_test

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/perkind"
)

func ExampleResolve() {
	add := func(name string) perkind.Option[[]string] {
		return perkind.Set(func(names *[]string) { *names = append(*names, name) })
	}
	pod := schema.GroupKind{Kind: "Pod"}
	settings := perkind.Resolve(nil, []perkind.Option[[]string]{
		perkind.For("Example", pod, []perkind.Option[[]string]{add("pods")}),
		add("all"),
	})
	fmt.Println(*settings.For(pod), *settings.For(schema.GroupKind{Kind: "Node"}))
	// Output: [all pods] [all]
}
