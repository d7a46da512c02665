package recorder

import (
	"fmt"
	"maps"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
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
	r.record(regarding, related, eventType, reason, action, fmt.Sprintf(format, args...), func(regarding, related runtime.Object, note string) {
		r.next.Eventf(regarding, related, eventType, reason, action, "%s", note)
	})
}

func (r seriesRecorder) record(regarding, related runtime.Object, eventType, reason, action, note string, send func(regarding, related runtime.Object, note string)) {
	e := event{
		channel: channel{source: r.source, eventType: eventType}, reason: reason, action: action, message: note,
		send: func(e event) { send(&e.regarding, r.either(nil, e.related), e.message) },
	}
	if e, pass := r.folder.fold(e, regarding, related); pass {
		send(r.either(regarding, e.regarding), r.either(related, e.related), e.message)
	}
}

// either returns the caller's own object if that makes the same Event as ref,
// since a recorder other than client-go's may look into it.
func (r seriesRecorder) either(obj runtime.Object, ref corev1.ObjectReference) runtime.Object {
	if ref == (corev1.ObjectReference{}) || ref == r.folder.reference(obj) {
		return obj
	}
	return &ref
}

type seriesAnnotator struct{ seriesRecorder }

func (r seriesAnnotator) AnnotatedEventf(regarding, related runtime.Object, annotations map[string]string, eventType, reason, action, format string, args ...any) {
	annotations = maps.Clone(annotations) // The Event may be sent later.
	r.record(regarding, related, eventType, reason, action, fmt.Sprintf(format, args...), func(regarding, related runtime.Object, note string) {
		r.next.(annotator).AnnotatedEventf(regarding, related, annotations, eventType, reason, action, "%s", note)
	})
}

type seriesLogger struct{ seriesRecorder }

func (r seriesLogger) WithLogger(logger logr.Logger) events.EventRecorderLogger {
	r.next = r.next.(events.EventRecorderLogger).WithLogger(logger)
	return r.withMethodsOfNext().(events.EventRecorderLogger)
}
