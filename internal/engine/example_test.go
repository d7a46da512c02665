package engine_test

import (
	"context"
	"fmt"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
)

func ExampleEngine_Decide() {
	e := engine.Engine{Ledger: &ledger.Ledger{}, Status: engine.ResolveStatus(nil, false)}
	cached := at("1", "status: {phase: A}") // This cache never catches up.

	for _, phase := range []string{"A", "B", "A"} {
		req := status(merge("status: {phase: " + phase + "}"))
		d := e.Decide(context.Background(), &req, watching(cached))
		fmt.Println(phase, d.Outcome, d.Reason)
		if d.Paths != nil {
			fmt.Println(d.Paths())
		}
		if d.Outcome != engine.Skipped {
			d.Record(engine.Response{Object: at("2", "status: {phase: "+phase+"}")})
		}
	}
	// Output:
	// A skipped unchanged
	// B sent changed
	// [status.phase]
	// A sent stale_baseline
}
