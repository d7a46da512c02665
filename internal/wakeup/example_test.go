package wakeup_test

import (
	"fmt"
	"time"

	"github.com/statusquo/statusquo/internal/ledger"
	"github.com/statusquo/statusquo/internal/wakeup"
)

type queue chan string

func (q queue) Wake(o ledger.Object) { q <- o.Name }

func ExampleSchedule() {
	isDue := func(ledger.Object) (due bool, next time.Time) { return true, next }
	schedule, requests := wakeup.New(isDue), make(queue)
	defer schedule.Stop()

	schedule.Add(ledger.Object{Key: ledger.Key{Name: "web"}}, time.Now(), requests)
	fmt.Println("reconcile", <-requests)
	// Output: reconcile web
}
