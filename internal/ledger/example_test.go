package ledger_test

import (
	"fmt"

	"github.com/statusquo/statusquo/internal/ledger"
)

func ExampleLedger_Lookup() {
	var l ledger.Ledger
	key := ledger.Key{Name: "web"}
	l.Begin(key, ledger.Scope{}).Succeeded(ledger.Response{UID: "uid", ResourceVersion: "8"})
	for _, cached := range []string{"7", "8"} {
		_, doubt := l.Lookup(ledger.Object{Key: key, UID: "uid", ResourceVersion: cached}, ledger.RequestKey{}, nil)
		fmt.Printf("%s %q\n", cached, doubt)
	}
	// Output:
	// 7 "stale_baseline"
	// 8 ""
}
