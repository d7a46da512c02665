// Package v1alpha1 holds the provider's managed resource, [Bucket].
//
// +kubebuilder:object:generate=true
// +groupName=s3.statusquo.example
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go tool controller-gen object crd paths=. output:crd:dir=../../crds

// BucketGVK is the group, version and kind of [Bucket].
var BucketGVK = schema.GroupVersionKind{Group: "s3.statusquo.example", Version: "v1alpha1", Kind: "Bucket"}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(BucketGVK.GroupVersion(), &Bucket{}, &BucketList{})
	metav1.AddToGroupVersion(s, BucketGVK.GroupVersion())
	return nil
}
