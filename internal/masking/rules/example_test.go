package rules_test

import (
	"fmt"

	"github.com/statusquo/statusquo/internal/masking/rules"
	"github.com/statusquo/statusquo/internal/masking/token"
)

func ExampleAppend() {
	var text token.Text
	text.Reset("web-x7k2p failed after 30.0012s", rules.Masks())
	for _, m := range rules.Append(nil, &text) {
		fmt.Println(text.S[m.Start:m.End], m.Rule, m.Certain)
	}
	// Output:
	// x7k2p generated-name false
	// 30.0012s duration true
}
