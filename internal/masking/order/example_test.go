package order_test

import (
	"fmt"

	"github.com/statusquo/statusquo/internal/masking/order"
	"github.com/statusquo/statusquo/internal/masking/token"
)

func ExampleSorter_Edits() {
	var text token.Text
	text.Reset("command [cp b a] needs volumes=[data cache]", nil)
	var sorter order.Sorter
	for _, edit := range sorter.Edits(&text) {
		fmt.Printf("%s -> %s\n", text.S[edit.Start:edit.End], edit.Text)
	}
	// Output: data cache -> cache data
}
