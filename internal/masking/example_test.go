package masking_test

import (
	"fmt"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/masking"
)

func ExampleCleaner_Certain() {
	c := (*masking.Cleaner)(cleanerr.New())
	message := "pod web-x7k2p failed, request id: 7Q2M4X9K1B"
	fmt.Println(c.String(message), c.Rules(message))
	fmt.Println(c.Certain(message), c.CertainRules(message))
	// Output:
	// pod web-<random> failed, request id: <request-id> [generated-name request-id]
	// pod web-x7k2p failed, request id: <request-id> [request-id]
}
