package brake_test

import (
	"context"
	"fmt"

	"github.com/statusquo/statusquo/internal/brake"
	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/perkind"
)

func ExampleNew() {
	b := brake.New(brake.Config{Ledger: ledger.Process, Limits: perkind.Resolve(brake.Defaults, nil)})
	// A manager runs it, also when it is not the leader, until its context ends.
	ctx, stop := context.WithCancel(context.Background())
	stop()
	fmt.Println(b.NeedLeaderElection(), b.Start(ctx))
	// Output: false <nil>
}
