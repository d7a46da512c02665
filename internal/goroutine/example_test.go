package goroutine_test

import (
	"fmt"
	"sync"

	"github.com/statusquo/statusquo/internal/goroutine"
)

func ExampleLocal() {
	var current goroutine.Local[string]
	event := "an update"
	restore := current.Set(&event)
	fmt.Println("here:", *current.Get())

	var other sync.WaitGroup
	other.Go(func() { fmt.Println("elsewhere:", current.Get()) })
	other.Wait()

	restore()
	fmt.Println("afterwards:", current.Get())
	// Output:
	// here: an update
	// elsewhere: <nil>
	// afterwards: <nil>
}

func ExampleCalledFrom() {
	sync.OnceFunc(func() { fmt.Println(goroutine.CalledFrom("sync")) })()
	fmt.Println(goroutine.CalledFrom("sync"))
	// Output:
	// true
	// false
}
