package bench_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	restwatch "k8s.io/client-go/rest/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// forEachTransport is like forEachSubject, but the wrapped client is a plain one from a wrapped config.
func forEachTransport(b *testing.B, run func(*testing.B, *subject)) {
	for _, form := range []string{"typed", "unstructured"} {
		for _, size := range []string{"small", "20KB"} {
			b.Run(form+"/"+size, func(b *testing.B) {
				s := &subject{Env: harness.New(b), tb: b, typed: form == "typed", large: size != "small"}
				bare := s.Config
				s.Config = statusquo.WrapConfig(bare)
				mgr := s.NewManager(func(o *manager.Options) { o.Client.Cache = &client.CacheOptions{Unstructured: true} })
				s.Start(mgr)
				var err error
				s.wrapped, s.wrappedHTTP = mgr.GetClient(), mgr.GetHTTPClient()
				s.bareHTTP, err = rest.HTTPClientFor(bare)
				s.must(err)
				s.bare, err = client.New(bare, client.Options{Scheme: s.Scheme, Mapper: s.Mapper, Cache: &client.CacheOptions{Reader: mgr.GetCache(), Unstructured: true}})
				s.must(err)
				s.create("w")
				run(b, s)
			})
		}
	}
}

// BenchmarkTransportSkip times the round trip alone.
func BenchmarkTransportSkip(b *testing.B) {
	forEachTransport(b, func(b *testing.B, s *subject) {
		stored := s.current("w")
		stored.GetObjectKind().SetGroupVersionKind(harness.WidgetGVK)
		body, err := json.Marshal(stored)
		s.must(err)
		url := fmt.Sprintf("%s/apis/%s/namespaces/%s/widgets/w/status", strings.TrimSuffix(s.Config.Host, "/"), harness.WidgetGVK.GroupVersion(), s.Namespace)
		requests := 0
		through := func(c *http.Client) func() func() error {
			return func() func() error {
				req, err := http.NewRequestWithContext(b.Context(), http.MethodPut, url, bytes.NewReader(body))
				s.must(err)
				req.Header.Set("Content-Type", runtime.ContentTypeJSON)
				if c == s.bareHTTP {
					requests++
				}
				return func() error {
					resp, err := c.Do(req)
					if err != nil {
						return err
					}
					if _, err = io.Copy(io.Discard, resp.Body); resp.StatusCode != http.StatusOK {
						err = errors.New(resp.Status)
					}
					return errors.Join(err, resp.Body.Close())
				}
			}
		}
		s.Requests.Reset()
		race(b, 10, contestant{"skip", through(s.wrappedHTTP)}, contestant{"request", through(s.bareHTTP)})
		s.wantWrites(b, requests)
	})
}

// BenchmarkTransportSkippedCall times the whole call, which encodes the request and decodes the
// response whether or not it is sent.
func BenchmarkTransportSkippedCall(b *testing.B) {
	forEachTransport(b, func(b *testing.B, s *subject) {
		stored, requests := s.current("w"), 0
		through := func(c client.Client) func() func() error {
			return func() func() error {
				obj := clone(stored)
				if c == s.bare {
					requests++
				}
				return func() error { return c.Status().Update(b.Context(), obj) }
			}
		}
		s.Requests.Reset()
		race(b, 10, contestant{"skip", through(s.wrapped)}, contestant{"request", through(s.bare)})
		s.wantWrites(b, requests)
	})
}

func BenchmarkTransportNeededWrite(b *testing.B) { forEachTransport(b, neededWrite) }

// BenchmarkTransportWatch plays a recorded stream of Deployments into a clientset's
// watch. It leaves out TLS and HTTP/2, which both sides would pay alike.
func BenchmarkTransportWatch(b *testing.B) {
	const events = 1000
	for name, mediaType := range map[string]string{"json": runtime.ContentTypeJSON, "protobuf": runtime.ContentTypeProtobuf} {
		b.Run(name, func(b *testing.B) {
			version := 0
			through := func(wrap func(*rest.Config, ...statusquo.Option) *rest.Config) func() func() error {
				var stream []byte
				clientset := kubernetes.NewForConfigOrDie(wrap(&rest.Config{
					Host: "http://127.0.0.1:1", QPS: -1,
					Transport: harness.RoundTripperFunc(func(*http.Request) (*http.Response, error) {
						return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {mediaType}}, Body: io.NopCloser(bytes.NewReader(stream))}, nil
					}),
				}))
				return func() func() error {
					stream = deploymentEvents(b, mediaType, version, events)
					version += events
					return func() error {
						w, err := clientset.AppsV1().Deployments("ns").Watch(b.Context(), metav1.ListOptions{})
						if err != nil {
							return err
						}
						received := 0
						for event := range w.ResultChan() {
							if event.Type == watch.Modified {
								received++
							}
						}
						if received != events {
							return fmt.Errorf("received %d of %d events", received, events)
						}
						return nil
					}
				}
			}
			bare := func(cfg *rest.Config, _ ...statusquo.Option) *rest.Config { return cfg }
			closeRace(b, 30, contestant{"bare", through(bare)}, contestant{"wrapped", through(statusquo.WrapConfig)}, contestant{"control", through(bare)})
		})
	}
}

func deploymentEvents(b *testing.B, mediaType string, firstVersion, count int) []byte {
	labels := map[string]string{"app.kubernetes.io/name": "web", "app.kubernetes.io/instance": "shop"}
	d := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Labels: labels, CreationTimestamp: metav1.Now()},
		Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web:1"}}},
		}},
		Status: appsv1.DeploymentStatus{Replicas: 3, Conditions: []appsv1.DeploymentCondition{
			{Type: "Available", Status: "True", Reason: "MinimumReplicasAvailable", Message: "Deployment has minimum availability."},
		}},
	}
	for i := range 10 {
		env := &d.Spec.Template.Spec.Containers[0].Env
		*env = append(*env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: "some value"})
	}
	info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
	var stream bytes.Buffer
	encoder := restwatch.NewEncoder(
		streaming.NewEncoder(info.StreamSerializer.NewFrameWriter(&stream), info.StreamSerializer.Serializer),
		scheme.Codecs.EncoderForVersion(info.Serializer, appsv1.SchemeGroupVersion))
	for i := range count {
		d.Name, d.UID, d.ResourceVersion = fmt.Sprint("web-", i), types.UID(fmt.Sprintf("%036d", i)), fmt.Sprint(firstVersion+i+1)
		if err := encoder.Encode(&watch.Event{Type: watch.Modified, Object: d}); err != nil {
			b.Fatal(err)
		}
	}
	return stream.Bytes()
}
