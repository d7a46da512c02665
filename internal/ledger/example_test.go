package ledger_test

import (
	"fmt"

	"github.com/statusquo/statusquo/internal/ledger"
)

func ExampleLedger_Look() {
	var l ledger.Ledger
	key := ledger.Key{Name: "web"}
	l.Begin(key, ledger.Scope{}).Answered(ledger.Answer{UID: "uid", ResourceVersion: "8"})
	for _, cached := range []string{"7", "8"} {
		_, doubt := l.Look(ledger.Object{Key: key, UID: "uid", ResourceVersion: cached}, ledger.MemoKey{}, nil)
		fmt.Printf("%s %q\n", cached, doubt)
	}
	// Output:
	// 7 "stale_baseline"
	// 8 ""
}
