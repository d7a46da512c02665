package brake_test

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/brake"
	"github.com/statusquo/statusquo/internal/perkind"
)

func ExamplePass_Begin() {
	b := brake.New(brake.Config{Limits: perkind.Resolve(brake.Defaults, nil)})
	controller := b.NewController("bucket")

	// No event, timer or error explains these passes.
	for passes := 0; ; passes++ {
		pass, _ := controller.NewPass(context.Background())
		if wait := pass.Begin(types.NamespacedName{Name: "logs"}); wait > 0 {
			fmt.Println("after", passes, "passes, the next waits up to a second:", wait <= time.Second)
			return
		}
		pass.End(brake.Result{})
	}
	// Output: after 30 passes, the next waits up to a second: true
}
