//go:build cluster

package realerrors

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Up to 1.33, the API server prints a rejected value with %#v, so the message holds the addresses of its fields.
func TestClusterValidationErrorWithPointers(t *testing.T) {
	assets := os.Getenv("KUBEBUILDER_ASSETS_1_33")
	if assets == "" {
		t.Skip("set KUBEBUILDER_ASSETS_1_33 to a folder with etcd and kube-apiserver 1.33, or run make test-cluster")
	}
	// The paths are given one by one, because KUBEBUILDER_ASSETS would override BinaryAssetsDirectory.
	env := &envtest.Environment{UseExistingCluster: new(false), ControlPlane: envtest.ControlPlane{
		APIServer:   &envtest.APIServer{Path: filepath.Join(assets, "kube-apiserver")},
		Etcd:        &envtest.Etcd{Path: filepath.Join(assets, "etcd")},
		KubectlPath: filepath.Join(assets, "kubectl"),
	}}
	config, err := env.Start()
	if err != nil {
		t.Fatalf("cannot start Kubernetes from %s: %v", assets, err)
	}
	t.Cleanup(func() {
		if err := env.Stop(); err != nil {
			t.Error(err)
		}
	})
	c, err := client.New(config, client.Options{})
	if err != nil {
		t.Fatal(err)
	}

	job := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "migrate"},
		Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
			RestartPolicy: corev1.RestartPolicyNever,
			Containers:    []corev1.Container{{Name: "main", Image: "example.com/migrate:1.0"}},
		}}},
	}
	if err := c.Create(t.Context(), job); err != nil {
		t.Fatal(err)
	}
	setImage := func(image string) func() error {
		return func() error {
			changed := job.DeepCopy()
			changed.Spec.Template.Spec.Containers[0].Image = image
			return c.Update(t.Context(), changed)
		}
	}

	err = checkNoisy(t, setImage("example.com/migrate:1.1"), setImage("example.com/migrate:1.2"))
	if !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), "(*int64)(<pointer>)") {
		t.Errorf("want an Invalid error with a masked pointer, got %v", err)
	}
}
