package adapter_test

import (
	"context"
	"fmt"

	"github.com/statusquo/statusquo/internal/adapter"
	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/ledger"
)

func ExampleOuter() {
	e, key := engine.Engine{Ledger: &ledger.Ledger{}}, ledger.Key{Name: "web"}
	d := e.PassThrough(context.Background(), &engine.Request{Key: key, Verb: engine.Delete})
	ctx := adapter.Sending(context.Background(), d)

	fmt.Println("in flight:", adapter.Outer(ctx, key) == d)
	fmt.Println("another object:", adapter.Outer(ctx, ledger.Key{Name: "db"}) == d)
	d.Record(engine.Response{})
	fmt.Println("ended:", adapter.Outer(ctx, key) == d)
	// Output:
	// in flight: true
	// another object: false
	// ended: false
}
