package methods_test

import (
	"fmt"
	"io"
	"strings"

	"github.com/statusquo/statusquo/internal/methods"
)

func ExampleHidden() {
	file := io.NopCloser(io.LimitReader(strings.NewReader("text"), 2))
	fmt.Println(methods.Hidden(file, struct{ io.Reader }{file}))
	fmt.Println(methods.Hidden(file, struct{ io.ReadCloser }{file}))
	// Output:
	// [Close]
	// []
}
