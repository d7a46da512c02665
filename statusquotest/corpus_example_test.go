package statusquotest_test

import (
	"fmt"
	"regexp"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/statusquotest"
)

func ExampleCorpus() {
	t := &corpusFaults{} // in a test, its *testing.T

	corpus := statusquotest.Corpus{
		Cleaner: cleanerr.New(cleanerr.WithPattern("ticket", regexp.MustCompile(`\bT-\d+`))),
		Update:  false, // in a test, its own -update flag
	}
	corpus.Assert(t, "../testdata/errors/request-id.txt")

	fmt.Println("faults:", len(t.all))
	// Output: faults: 0
}
