// Package recorder makes a Warning whose text holds noise behave like one with a stable text. It drops and delays
// nothing, and leaves counting and rate limits to client-go's recorders, which work by these rules:
//   - The core/v1 recorder counts Events that have the same text.
//   - The events.k8s.io recorder counts Events that have the same resourceVersion of their object, whatever their text.
package recorder

import (
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/reference"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/masking"
	"github.com/statusquo/statusquo/internal/metrics"
	"github.com/statusquo/statusquo/internal/noise"
)

// A Folder remembers the recent Warnings of one manager. It is safe for concurrent use.
type Folder struct {
	scheme *runtime.Scheme
	rules  noise.Rules
	logger logr.Logger
	texts  memory
}

// NewFolder returns a folder that masks with cleaner, or with the default rules if that is nil.
func NewFolder(scheme *runtime.Scheme, cleaner *cleanerr.Cleaner, logger logr.Logger) *Folder {
	return &Folder{scheme: scheme, rules: noise.Rules{Cleaner: cleaner}, logger: logger}
}

// An event is one call of a recorder.
type event struct {
	source                    string
	regarding, related        runtime.Object
	eventType, reason, action string
	format                    string
	args                      []any
	// inSeries is set for the events.k8s.io recorder.
	inSeries bool
}

// A key names a group of Warnings, whose first text is remembered.
type key struct {
	source, reason, action string
	regarding, related     corev1.ObjectReference
	// masked is the text with its certain masks applied. It is empty in the key of a series.
	masked string
}

// fold returns the Event to pass on in place of e. One that it cannot read is left for the recorder beneath to report.
func (f *Folder) fold(e event) (out event) {
	if e.eventType != corev1.EventTypeWarning {
		return e
	}
	defer func() {
		if r := recover(); r != nil {
			metrics.Recovered(f.logger, "recorder", r)
			out = e
		}
	}()
	regarding, err := reference.GetReference(f.scheme, e.regarding)
	if err != nil {
		return e
	}
	series := key{source: e.source, reason: e.reason, action: e.action, regarding: *regarding}
	if related, err := reference.GetReference(f.scheme, e.related); err == nil {
		series.related = *related
	}

	text := f.stableText(series, fmt.Sprintf(e.format, e.args...))
	out = e
	out.format = "%s"
	out.args = []any{text}
	if !e.inSeries {
		return out
	}
	textOfSeries := f.texts.loadOrStore(series, text)
	if textOfSeries != text {
		// The recorder would count this text into the series of another one.
		series.regarding.ResourceVersion = ""
		out.regarding = &series.regarding
	}
	return out
}

// stableText returns the first text that differed from text only in certain masks, or else text.
func (f *Folder) stableText(k key, text string) string {
	k.regarding.ResourceVersion = ""
	k.related.ResourceVersion = ""
	k.masked = (*masking.Cleaner)(f.rules.Cleaner).Certain(text)
	if k.masked == text {
		return text
	}
	first := f.texts.loadOrStore(k, text)
	if first == text {
		return text
	}
	// A time that changes by itself may be the news, as in "Missed scheduled time to start a job: …".
	isNoTime := func(d noise.Difference) bool { return !d.IsTime() }
	if slices.ContainsFunc(f.rules.CompareFailures(first, text), isNoTime) {
		return first
	}
	return text
}
