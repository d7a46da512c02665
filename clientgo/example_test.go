package clientgo_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"

	"github.com/statusquo/statusquo/clientgo"
)

func ExampleWrapConfig() {
	server := newServer() // It has a Widget in the phase Running.
	defer server.Close()
	cfg := clientgo.WrapConfig(server.config())

	for _, phase := range []string{"Running", "Running", "Failed"} {
		err := setPhase(context.Background(), cfg, phase)
		fmt.Println(phase, err, server.writes.Load())
	}
	// Output:
	// Running <nil> 0
	// Running <nil> 0
	// Failed <nil> 1
}

func ExampleWrapQueue() {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())
	queue = clientgo.WrapQueue(queue)
	defer queue.ShutDown()

	queue.Add("default/web")
	key, _ := queue.Get()
	defer queue.Done(key)
	fmt.Println(key)
	// Output: default/web
}

func ExampleCollector() {
	registry := prometheus.NewRegistry()
	fmt.Println(registry.Register(clientgo.Collector()))
	// Output: <nil>
}

// setPhase writes status whether or not it has changed.
func setPhase(ctx context.Context, cfg *rest.Config, phase string) error {
	widgets := dynamic.NewForConfigOrDie(cfg).Resource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"})
	widget, err := widgets.Get(ctx, "web", metav1.GetOptions{})
	if err != nil {
		return err
	}
	if err := unstructured.SetNestedField(widget.Object, phase, "status", "phase"); err != nil {
		return err
	}
	_, err = widgets.UpdateStatus(ctx, widget, metav1.UpdateOptions{})
	return err
}

// A server answers every request with the same Widget, and counts the writes.
type server struct {
	*httptest.Server
	writes atomic.Int32
}

func newServer() *server {
	s := &server{}
	uid := uuid.NewUUID()
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method != http.MethodGet {
			s.writes.Add(1)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion": "example.com/v1", "kind": "Widget", "status": {"phase": "Running"}, "metadata": {
			"name": "web", "uid": %q, "resourceVersion": "1",
			"managedFields": [{"manager": "m", "apiVersion": "example.com/v1", "subresource": "status"}]}}`, uid)
	}))
	return s
}

func (s *server) config() *rest.Config { return &rest.Config{Host: s.URL} }
