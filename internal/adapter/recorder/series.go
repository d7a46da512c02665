package recorder

import (
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
)

// Series wraps a recorder of events.k8s.io Events. The result has the methods
// AnnotatedEventf and WithLogger if next has them.
//
// R is the recorder's interface, which differs between releases of
// controller-runtime. If it has methods unknown here, next is returned as it is.
func Series[R events.EventRecorder](f *Folder, source string, next R) R {
	if wrapped, ok := (seriesRecorder{next: next, folder: f, source: source}).withMethodsOfNext().(R); ok {
		return wrapped
	}
	return next
}

// An annotator is an events.AnnotatedEventRecorder, which older releases of client-go lack.
type annotator interface {
	AnnotatedEventf(regarding, related runtime.Object, annotations map[string]string, eventType, reason, action, format string, args ...any)
}

type seriesRecorder struct {
	next   events.EventRecorder
	folder *Folder
	source string
}

func (r seriesRecorder) withMethodsOfNext() events.EventRecorder {
	_, annotates := r.next.(annotator)
	_, logs := r.next.(events.EventRecorderLogger)
	switch {
	case annotates && logs:
		return struct {
			seriesLogger
			annotator
		}{seriesLogger{r}, seriesAnnotator{r}}
	case annotates:
		return seriesAnnotator{r}
	case logs:
		return seriesLogger{r}
	}
	return r
}

func (r seriesRecorder) Eventf(regarding, related runtime.Object, eventType, reason, action, format string, args ...any) {
	e := r.fold(regarding, related, eventType, reason, action, format, args)
	r.next.Eventf(e.regarding, related, eventType, reason, action, e.format, e.args...)
}

func (r seriesRecorder) fold(regarding, related runtime.Object, eventType, reason, action, format string, args []any) event {
	return r.folder.fold(event{
		source: r.source, regarding: regarding, related: related, eventType: eventType,
		reason: reason, action: action, format: format, args: args, inSeries: true,
	})
}

type seriesAnnotator struct{ seriesRecorder }

func (r seriesAnnotator) AnnotatedEventf(regarding, related runtime.Object, annotations map[string]string, eventType, reason, action, format string, args ...any) {
	e := r.fold(regarding, related, eventType, reason, action, format, args)
	r.next.(annotator).AnnotatedEventf(e.regarding, related, annotations, eventType, reason, action, e.format, e.args...)
}

type seriesLogger struct{ seriesRecorder }

func (r seriesLogger) WithLogger(logger logr.Logger) events.EventRecorderLogger {
	r.next = r.next.(events.EventRecorderLogger).WithLogger(logger)
	return r.withMethodsOfNext().(events.EventRecorderLogger)
}
