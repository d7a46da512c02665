// Package crds embeds the generated CRDs beside it, for tests and the demo.
package crds

import (
	_ "embed"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

//go:embed s3.statusquo.example_buckets.yaml
var bucket []byte

// Bucket returns a new copy of the Bucket CRD.
func Bucket() *apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := yaml.UnmarshalStrict(bucket, crd); err != nil {
		panic("the generated Bucket CRD is invalid; run `make generate`: " + err.Error())
	}
	return crd
}
