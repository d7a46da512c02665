package recorder

import (
	"fmt"
	"maps"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"
)

// Core wraps a recorder of core/v1 Events. The result has a WithLogger method if next has one.
func (f *Folder) Core(source string, next record.EventRecorder) record.EventRecorder {
	r := coreRecorder{next: next, folder: f, source: source}
	if _, ok := next.(record.EventRecorderLogger); ok {
		return coreLogger{r}
	}
	return r
}

type coreRecorder struct {
	next   record.EventRecorder
	folder *Folder
	source string
}

func (r coreRecorder) Event(obj runtime.Object, eventType, reason, message string) {
	r.record(obj, eventType, reason, message, func(obj runtime.Object, message string) {
		r.next.Event(obj, eventType, reason, message)
	})
}

func (r coreRecorder) Eventf(obj runtime.Object, eventType, reason, format string, args ...any) {
	r.record(obj, eventType, reason, fmt.Sprintf(format, args...), func(obj runtime.Object, message string) {
		r.next.Eventf(obj, eventType, reason, "%s", message)
	})
}

func (r coreRecorder) AnnotatedEventf(obj runtime.Object, annotations map[string]string, eventType, reason, format string, args ...any) {
	annotations = maps.Clone(annotations) // The Event may be sent later.
	r.record(obj, eventType, reason, fmt.Sprintf(format, args...), func(obj runtime.Object, message string) {
		r.next.AnnotatedEventf(obj, annotations, eventType, reason, "%s", message)
	})
}

func (r coreRecorder) record(obj runtime.Object, eventType, reason, message string, send func(runtime.Object, string)) {
	e := event{
		channel: channel{core: true, source: r.source, eventType: eventType}, reason: reason, message: message,
		send: func(e event) { send(&e.regarding, e.message) },
	}
	if e, pass := r.folder.fold(e, obj, nil); pass {
		send(obj, e.message)
	}
}

type coreLogger struct{ coreRecorder }

func (r coreLogger) WithLogger(logger logr.Logger) record.EventRecorderLogger {
	r.next = r.next.(record.EventRecorderLogger).WithLogger(logger)
	return r
}
