package cleanerr_test

import (
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/statusquo/statusquo/cleanerr"
)

func ExampleClean() {
	err := fmt.Errorf("read tcp 10.0.0.5:51234->10.0.0.9:5432 after 30.0012s (timeout of 30s): %w", io.EOF)

	err = cleanerr.Clean(err)
	fmt.Println(err)
	fmt.Println(errors.Is(err, io.EOF))
	// Output:
	// read tcp 10.0.0.5:<port>->10.0.0.9:5432 after <duration> (timeout of 30s): EOF
	// true
}

func ExampleEqual() {
	fmt.Println(cleanerr.Equal("403, RequestID: 7Q2M4X9K1B", "403, RequestID: A8C3Z5N6W0"))
	fmt.Println(cleanerr.Equal("403, RequestID: 7Q2M4X9K1B", "404, RequestID: 7Q2M4X9K1B"))
	// Output:
	// true
	// false
}

func ExampleExplain() {
	message := "pid 4312 crashed at 2027-02-03T04:05:06Z"
	for _, span := range cleanerr.Explain(message) {
		fmt.Printf("%s: %s -> %s\n", span.Rule, message[span.Start:span.End], span.Mask)
	}
	// Output:
	// process-id: 4312 -> <id>
	// timestamp: 2027-02-03T04:05:06Z -> <time>
}

func ExampleNew() {
	cleaner := cleanerr.New(
		cleanerr.WithPattern("ticket", regexp.MustCompile(`ticket (T-\d+)`)),
		cleanerr.Without("generated-name"),
		cleanerr.Protect(regexp.MustCompile(`frozen at \S+`)),
	)
	fmt.Println(cleaner.String("ticket T-8812: web-x7k2p frozen at 2027-02-03T04:05:06Z by pid 4312"))
	// Output: ticket <ticket>: web-x7k2p frozen at 2027-02-03T04:05:06Z by pid <id>
}
