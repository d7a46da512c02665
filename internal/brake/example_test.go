package brake_test

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/statusquo/statusquo/internal/brake"
	"github.com/statusquo/statusquo/internal/perkind"
)

// A controller returns a RequeueAfter that is already over, pass after pass.
func ExampleController() {
	b := brake.New(brake.Config{Limits: perkind.Resolve(brake.Limits{Budget: 2, MaxDelay: time.Minute}, nil)})
	controller := b.NewController("widget", func(types.NamespacedName) {})
	request := types.NamespacedName{Name: "web"}

	for range 4 {
		pass := controller.Begin(request)
		controller.Add(brake.Add{Request: request, ByWorker: true, After: time.Nanosecond, Enqueue: func(delay time.Duration) {
			fmt.Println("delayed by", delay)
		}})
		pass.End()
	}
	// Output:
	// delayed by 0s
	// delayed by 0s
	// delayed by 250ms
	// delayed by 500ms
}
