package ledger_test

import (
	"context"
	"fmt"

	"github.com/statusquo/statusquo/internal/ledger"
)

func ExampleWrite_Lookup() {
	var l ledger.Ledger
	key := ledger.Key{Name: "web"}
	l.Begin(context.Background(), ledger.Object{Key: key}, false).Succeeded(ledger.Response{UID: "uid", ResourceVersion: "8"})
	for _, cached := range []string{"7", "8"} {
		w := l.Begin(context.Background(), ledger.Object{Key: key}, false)
		_, doubt := w.Lookup(ledger.Object{Key: key, UID: "uid", ResourceVersion: cached}, ledger.RequestKey{})
		w.Abandon()
		fmt.Printf("%s %q\n", cached, doubt)
	}
	// Output:
	// 7 "stale_baseline"
	// 8 ""
}
