package recorder_test

import (
	"fmt"

	"github.com/go-logr/logr"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/record"

	"github.com/statusquo/statusquo/internal/adapter/recorder"
)

func ExampleFolder_Core() {
	sink := record.NewFakeRecorder(10)
	r := recorder.NewFolder(scheme.Scheme, nil, logr.Discard()).Core("controller", sink)
	for i := range 3 {
		r.Eventf(pod("web", 1), "Warning", "Failed", "bad pointer 0xc000%06d", 111000+i)
	}
	r.Event(pod("web", 1), "Warning", "Failed", "access denied")
	close(sink.Events)
	for event := range sink.Events {
		fmt.Println(event)
	}
	// Output:
	// Warning Failed bad pointer 0xc000111000
	// Warning Failed bad pointer 0xc000111000
	// Warning Failed bad pointer 0xc000111000
	// Warning Failed access denied
}
