package brake_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/watch"
)

var jobGVK = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Job"}

// A Job holds any JSON in its spec and status.
type Job struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   fields `json:"spec"`
	Status fields `json:"status"`
}

type JobList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []Job `json:"items"`
}

type fields map[string]any

// number returns a field that setNumber has set, or 0.
func (f fields) number(name string) int {
	n, _ := f[name].(float64)
	whole, _ := f[name].(int64)
	return int(n) + int(whole)
}

func (f fields) setNumber(name string, n int) { f[name] = float64(n) }

func (j *Job) DeepCopyObject() runtime.Object { return j.clone() }

func (j *Job) clone() *Job {
	return &Job{j.TypeMeta, *j.DeepCopy(), runtime.DeepCopyJSON(j.Spec), runtime.DeepCopyJSON(j.Status)}
}

func (l *JobList) DeepCopyObject() runtime.Object {
	copied := &JobList{TypeMeta: l.TypeMeta, ListMeta: l.ListMeta}
	for _, job := range l.Items {
		copied.Items = append(copied.Items, *job.clone())
	}
	return copied
}

func newJob(name string) *Job {
	return &Job{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: fields{}, Status: fields{}}
}

// latency is how long a response takes to come back.
const latency = 2 * time.Millisecond

// A server serves cluster-scoped Jobs from memory, as an HTTP transport. Unlike one on a
// socket it runs on the virtual clock. Package e2e/brake checks the same on a real one.
type server struct {
	// lag is how long an event takes. Below latency, an echo comes before its response.
	lag time.Duration

	mu      sync.Mutex
	version int
	jobs    map[string]*Job
	watches []chan delayedEvent
}

type delayedEvent struct {
	Type   watch.EventType `json:"type"`
	Object *Job            `json:"object"`
	due    time.Time
}

func (s *server) RoundTrip(req *http.Request) (*http.Response, error) {
	respond := func(code int, body io.ReadCloser) (*http.Response, error) {
		return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: body, Request: req}, nil
	}
	if req.URL.Query().Get("watch") == "true" {
		return respond(http.StatusOK, s.watch(req))
	}

	job, failure := s.serve(req)
	var answer any = job
	code := http.StatusOK
	if failure != nil {
		status := failure.Status()
		status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		answer = status
		code = int(status.Code)
	}
	time.Sleep(latency)
	body, err := json.Marshal(answer)
	if err != nil {
		return nil, err
	}
	return respond(code, io.NopCloser(bytes.NewReader(body)))
}

func (s *server) serve(req *http.Request) (*Job, *apierrors.StatusError) {
	resource := schema.GroupResource{Group: jobGVK.Group, Resource: "jobs"}
	_, path, _ := strings.Cut(req.URL.Path, "/jobs/")
	name, isStatus := strings.CutSuffix(path, "/status")
	sent := &Job{}
	if req.Method == http.MethodPost || req.Method == http.MethodPut {
		if err := json.NewDecoder(req.Body).Decode(sent); err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		name = sent.Name
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	stored := s.jobs[name]
	switch {
	case req.Method == http.MethodPost && stored != nil:
		return nil, apierrors.NewAlreadyExists(resource, name)
	case req.Method == http.MethodPost:
		return s.add(sent), nil
	case stored == nil:
		return nil, apierrors.NewNotFound(resource, name)
	case req.Method == http.MethodGet:
		return stored, nil
	case req.Method == http.MethodDelete:
		return s.publish(watch.Deleted, stored.clone()), nil
	case req.Method != http.MethodPut:
		return nil, apierrors.NewMethodNotSupported(resource, req.Method)
	case sent.ResourceVersion != stored.ResourceVersion:
		return nil, apierrors.NewConflict(resource, name, nil)
	}
	next := stored.clone()
	if isStatus {
		next.Status = sent.Status
	} else {
		next.Spec = sent.Spec
		next.Annotations = sent.Annotations
		next.Finalizers = sent.Finalizers
	}
	return s.replace(stored, next), nil
}

func (s *server) add(job *Job) *Job {
	job.SetGroupVersionKind(jobGVK)
	job.UID = uuid.NewUUID()
	job.CreationTimestamp = metav1.Now().Rfc3339Copy()
	job.Generation = 1
	return s.publish(watch.Added, job)
}

func (s *server) replace(stored, next *Job) *Job {
	if reflect.DeepEqual(stored, next) {
		return stored
	}
	if !reflect.DeepEqual(stored.Spec, next.Spec) {
		next.Generation++
	}
	return s.publish(watch.Modified, next)
}

func (s *server) publish(what watch.EventType, job *Job) *Job {
	s.version++
	job.ResourceVersion = fmt.Sprint(s.version)
	s.jobs[job.Name] = job
	if what == watch.Deleted {
		delete(s.jobs, job.Name)
	}
	for _, events := range s.watches {
		events <- delayedEvent{what, job, time.Now().Add(s.lag)}
	}
	return job
}

// watch streams what exists, as client-go asks for first, and then every change.
func (s *server) watch(req *http.Request) io.ReadCloser {
	s.mu.Lock()
	defer s.mu.Unlock()
	events := make(chan delayedEvent, len(s.jobs)+1024)
	s.watches = append(s.watches, events)
	for _, job := range s.jobs {
		events <- delayedEvent{Type: watch.Added, Object: job}
	}
	bookmark := newJob("")
	bookmark.SetGroupVersionKind(jobGVK)
	bookmark.ResourceVersion = fmt.Sprint(s.version)
	bookmark.Annotations = map[string]string{metav1.InitialEventsAnnotationKey: "true"}
	events <- delayedEvent{Type: watch.Bookmark, Object: bookmark}

	body, stream := io.Pipe()
	go func() {
		defer func() { _ = stream.Close() }()
		for {
			select {
			case e := <-events:
				time.Sleep(time.Until(e.due))
				_ = json.NewEncoder(stream).Encode(e) // This fails only once the informer has stopped.
			case <-req.Context().Done():
				return
			}
		}
	}()
	return body
}

// The next methods stand for another process.

func (s *server) create(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(newJob(name))
}

func (s *server) remove(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.publish(watch.Deleted, s.jobs[name].clone())
}

func (s *server) edit(name string, change func(*Job)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := s.jobs[name].clone()
	change(next)
	s.replace(s.jobs[name], next)
}

// get returns a stored Job, which must not be changed, or nil.
func (s *server) get(name string) *Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.jobs[name]
}

func (s *server) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.jobs)
}
