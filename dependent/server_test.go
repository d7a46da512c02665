package dependent_test

import (
	"context"
	"fmt"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

// A server is a fake client that counts updates and applies. Like a real server,
// and unlike the fake client, it keeps a ConfigMap's version if an update changes nothing.
type server struct {
	client.Client
	writes int
	// fail, if set, is returned after the next apply has been stored.
	fail error
}

func newServer() *server {
	return &server{Client: fake.NewClientBuilder().WithReturnManagedFields().Build()}
}

func (s *server) Apply(ctx context.Context, config runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	s.writes++
	if err := s.Client.Apply(ctx, config, opts...); err != nil {
		return err
	}
	err := s.fail
	s.fail = nil
	return err
}

func (s *server) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	s.writes++
	stored := &corev1.ConfigMap{}
	if s.Get(ctx, client.ObjectKeyFromObject(obj), stored) == nil && equality.Semantic.DeepEqual(stored, obj) {
		return nil
	}
	return s.Client.Update(ctx, obj, opts...)
}

var names atomic.Int64

// newKey keeps tests apart in what the process remembers.
func newKey() client.ObjectKey {
	return client.ObjectKey{Namespace: "default", Name: fmt.Sprint("settings-", names.Add(1))}
}

func settings(key client.ObjectKey, color string) *corev1ac.ConfigMapApplyConfiguration {
	return corev1ac.ConfigMap(key.Name, key.Namespace).WithData(map[string]string{"color": color})
}
