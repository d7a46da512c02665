package engine

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/jsontree"
	"github.com/statusquo/statusquo/internal/ledger"
)

// Definitions is the resource of CustomResourceDefinitions.
var Definitions = schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}

// SawDefinition notes a CustomResourceDefinition that a client has been shown. A storage
// migration reads it before it updates each object, and those updates must go out.
func (e *Engine) SawDefinition(crd Object) {
	if isMetadataOnly(crd) || e.Ledger.KnowsDefinition(crd.GetUID(), crd.GetResourceVersion()) {
		return
	}
	tree, err := jsontree.Of(crd)
	if err != nil {
		return
	}
	storedVersions, _ := jsontree.Child(tree, "status")["storedVersions"].([]any)
	definition := ledger.Definition{
		Resource:        schema.ParseGroupResource(crd.GetName()),
		UID:             crd.GetUID(),
		ResourceVersion: crd.GetResourceVersion(),
		StoredVersions:  len(storedVersions),
	}
	versions, _ := jsontree.Child(tree, "spec")["versions"].([]any)
	for _, version := range versions {
		if version, _ := version.(jsontree.Object); version["storage"] == true {
			definition.StorageVersion = jsontree.String(version, "name")
		}
	}
	e.Ledger.SawDefinition(definition)
}
