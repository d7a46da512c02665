// Package recorder folds Events that differ only in noise into one with a count.
//
// It drops none. It changes what is passed on so that client-go's own counting
// takes each for a repeat of the first.
package recorder

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/reference"
	"k8s.io/utils/lru"

	"github.com/statusquo/statusquo/cleanerr"
	"github.com/statusquo/statusquo/internal/jsontree"
)

const (
	// maxSeries is as many as client-go counts.
	maxSeries = 4096
	// maxAge is how long the server keeps an Event by default. A series starts
	// again after it, so that a wrong mask cannot hide a new text for ever.
	maxAge = time.Hour
)

// A Folder remembers the first of each series of Events.
type Folder struct {
	scheme *runtime.Scheme
	clean  func(string) string

	mu     sync.Mutex
	series *lru.Cache
}

// NewFolder returns a folder that masks with cleaner, or with the default rules if that is nil.
func NewFolder(scheme *runtime.Scheme, cleaner *cleanerr.Cleaner) *Folder {
	return &Folder{scheme: scheme, clean: cleaner.String, series: lru.New(maxSeries)}
}

// An occurrence is one Event.
type occurrence struct {
	source, eventType, reason, action, message string
	regarding, related                         *corev1.ObjectReference
	at                                         time.Time
}

// first returns the first Event of o's series, which may be o.
func (f *Folder) first(o occurrence) occurrence {
	// These are the parts of client-go's own keys, less the resourceVersions.
	key := jsontree.Hash([]any{o.source, o.eventType, o.reason, o.action, f.clean(o.message), identity(o.regarding), identity(o.related)})
	f.mu.Lock()
	defer f.mu.Unlock()
	if found, ok := f.series.Get(key); ok && time.Since(found.(occurrence).at) < maxAge {
		return found.(occurrence)
	}
	o.at = time.Now()
	f.series.Add(key, o)
	return o
}

func identity(ref *corev1.ObjectReference) any {
	if ref == nil {
		return nil
	}
	return []any{ref.APIVersion, ref.Kind, ref.Namespace, ref.Name, string(ref.UID), ref.FieldPath}
}

// reference returns nil for what the recorder beneath will report as an error.
func (f *Folder) reference(obj runtime.Object) *corev1.ObjectReference {
	defer func() { _ = recover() }()
	ref, _ := reference.GetReference(f.scheme, obj)
	return ref.DeepCopy()
}
