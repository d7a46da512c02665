package statusquotest_test

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/statusquo/statusquo/statusquotest"
)

// These stand for what an envtest suite has at hand.
var (
	suiteT      *testing.T
	suiteConfig *rest.Config
	bucketKind  = schema.GroupVersionKind{Group: "s3.example.com", Version: "v1", Kind: "Bucket"}
)

func startManager(*rest.Config) {}

func ExampleAssertSettles() {
	// A healthy object comes to rest.
	statusquotest.AssertSettles(suiteT, suiteConfig, bucketKind, statusquotest.Named("healthy"))

	// A failing one may go on changing, but slowly.
	statusquotest.AssertSettles(suiteT, suiteConfig, bucketKind,
		statusquotest.Named("denied"), statusquotest.AtMost(5, 10*time.Second))
}

func ExampleRecordWrites() {
	managerConfig, writes := statusquotest.RecordWrites(suiteConfig)
	startManager(managerConfig)

	// This fails also if the manager keeps sending what the server already has.
	statusquotest.AssertSettles(suiteT, suiteConfig, bucketKind, statusquotest.CountingWrites(writes))
}
