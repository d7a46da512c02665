package recorder

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"
)

// Core wraps a recorder of core/v1 Events, which counts those with the same
// text. Each Event of a series gets the text of the first.
func (f *Folder) Core(source string, next record.EventRecorder) record.EventRecorder {
	return coreRecorder{EventRecorder: next, folder: f, source: source}
}

type coreRecorder struct {
	record.EventRecorder
	folder *Folder
	source string
}

func (r coreRecorder) fold(obj runtime.Object, eventType, reason, message string) string {
	regarding := r.folder.reference(obj)
	if regarding == nil {
		return message
	}
	return r.folder.first(occurrence{source: r.source, eventType: eventType, reason: reason, message: message, regarding: regarding}).message
}

func (r coreRecorder) Event(obj runtime.Object, eventType, reason, message string) {
	r.EventRecorder.Event(obj, eventType, reason, r.fold(obj, eventType, reason, message))
}

func (r coreRecorder) Eventf(obj runtime.Object, eventType, reason, format string, args ...any) {
	r.EventRecorder.Eventf(obj, eventType, reason, "%s", r.fold(obj, eventType, reason, fmt.Sprintf(format, args...)))
}

func (r coreRecorder) AnnotatedEventf(obj runtime.Object, annotations map[string]string, eventType, reason, format string, args ...any) {
	r.EventRecorder.AnnotatedEventf(obj, annotations, eventType, reason, "%s", r.fold(obj, eventType, reason, fmt.Sprintf(format, args...)))
}

// Series wraps a recorder of events.k8s.io Events. That one ignores the note,
// but starts a new Event for each resourceVersion of the object. So each Event
// of a series gets the references of the first, as well as its note.
//
// R is the recorder's interface, which differs between releases of
// controller-runtime. If it has methods unknown here, next is returned as it is.
func Series[R events.EventRecorder](f *Folder, source string, next R) R {
	if wrapped, ok := any(seriesRecorder{next: next, folder: f, source: source}).(R); ok {
		return wrapped
	}
	return next
}

type seriesRecorder struct {
	next   events.EventRecorder
	folder *Folder
	source string
}

func (r seriesRecorder) fold(regarding, related runtime.Object, eventType, reason, action, note string) (runtime.Object, runtime.Object, string) {
	o := occurrence{
		source: "events.k8s.io/" + r.source, eventType: eventType, reason: reason, action: action, message: note,
		regarding: r.folder.reference(regarding), related: r.folder.reference(related),
	}
	if o.regarding == nil {
		return regarding, related, note
	}
	if o = r.folder.first(o); o.related != nil {
		related = o.related
	}
	return o.regarding, related, o.message
}

func (r seriesRecorder) Eventf(regarding, related runtime.Object, eventType, reason, action, format string, args ...any) {
	regarding, related, note := r.fold(regarding, related, eventType, reason, action, fmt.Sprintf(format, args...))
	r.next.Eventf(regarding, related, eventType, reason, action, "%s", note)
}

func (r seriesRecorder) AnnotatedEventf(regarding, related runtime.Object, annotations map[string]string, eventType, reason, action, format string, args ...any) {
	annotator, ok := r.next.(interface {
		AnnotatedEventf(regarding, related runtime.Object, annotations map[string]string, eventType, reason, action, format string, args ...any)
	})
	if !ok {
		r.Eventf(regarding, related, eventType, reason, action, format, args...)
		return
	}
	regarding, related, note := r.fold(regarding, related, eventType, reason, action, fmt.Sprintf(format, args...))
	annotator.AnnotatedEventf(regarding, related, annotations, eventType, reason, action, "%s", note)
}
