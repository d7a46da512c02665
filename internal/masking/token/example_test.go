package token_test

import (
	"fmt"

	"github.com/statusquo/statusquo/internal/masking/token"
)

func ExampleText() {
	waits := token.NewSet("retry-after")
	var text token.Text
	for text.Reset(`{"retryAfter":"1m7s","timeout":"30s"}`, nil); text.Next(); {
		if text.Find(token.Duration) {
			fmt.Println(text.Sample(), text.After(waits))
		}
	}
	// Output:
	// 1m7s true
	// 30s false
}
