package gate_test

import (
	"fmt"

	"github.com/statusquo/statusquo/internal/gate"
	"github.com/statusquo/statusquo/internal/jsontree"
)

func ExampleAppliedPaths() {
	stored, _ := jsontree.Parse([]byte(`{"spec":{"replicas":1,"revisionHistoryLimit":10}}`))
	intent, _ := jsontree.Parse([]byte(`{"spec":{"replicas":2,"strategy":{}}}`))
	fmt.Println(gate.AppliedPaths(stored, intent))
	// Output: [spec.replicas]
}
