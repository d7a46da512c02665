package recorder

import (
	"fmt"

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
	format, args := r.fold(obj, eventType, reason, "%s", []any{message})
	r.next.Event(obj, eventType, reason, fmt.Sprintf(format, args...))
}

func (r coreRecorder) Eventf(obj runtime.Object, eventType, reason, format string, args ...any) {
	format, args = r.fold(obj, eventType, reason, format, args)
	r.next.Eventf(obj, eventType, reason, format, args...)
}

func (r coreRecorder) AnnotatedEventf(obj runtime.Object, annotations map[string]string, eventType, reason, format string, args ...any) {
	format, args = r.fold(obj, eventType, reason, format, args)
	r.next.AnnotatedEventf(obj, annotations, eventType, reason, format, args...)
}

func (r coreRecorder) fold(obj runtime.Object, eventType, reason, format string, args []any) (string, []any) {
	e := r.folder.fold(event{source: r.source, regarding: obj, eventType: eventType, reason: reason, format: format, args: args})
	return e.format, e.args
}

type coreLogger struct{ coreRecorder }

func (r coreLogger) WithLogger(logger logr.Logger) record.EventRecorderLogger {
	r.next = r.next.(record.EventRecorderLogger).WithLogger(logger)
	return r
}
