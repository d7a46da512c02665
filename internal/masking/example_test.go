package masking_test

import (
	"fmt"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/masking"
)

func ExampleCleaner_Certain() {
	c := (*masking.Cleaner)(cleanerr.New())
	message := "pod web-x7k2p failed, request id: 7Q2M4X9K1B"
	fmt.Println(c.String(message))
	fmt.Println(c.Certain(message))
	// Output:
	// pod web-<random> failed, request id: <request-id>
	// pod web-x7k2p failed, request id: <request-id>
}
