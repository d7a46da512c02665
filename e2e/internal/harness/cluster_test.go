//go:build cluster

package harness_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

func TestClusterServesBuiltInKindsAndWidgets(t *testing.T) {
	env := harness.New(t)
	env.CreateWidget("a")
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "a"}}
	if err := env.NewClient().Create(t.Context(), configMap); err != nil {
		t.Fatal(err)
	}
	if got := env.Requests.Count(harness.Write, harness.Resource("configmaps")); got != 1 {
		t.Errorf("Recorded %d ConfigMap writes, want 1", got)
	}
}
