package transport

import (
	"bytes"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/statusquo/statusquo/internal/engine"
	"github.com/statusquo/statusquo/internal/jsontree"
)

// noteDefinition shows the engine a CustomResourceDefinition, which may tell of a storage migration.
func (x *exchange) noteDefinition(c storedCopy) {
	if c.isMetadataOnly() || x.Engine.Ledger.KnowsDefinition(c.uid, c.resourceVersion) {
		return
	}
	var crd engine.Object
	if c.format == (protobufFormat{}) {
		crd = definitionIn(c.wireObject)
	} else {
		crd = c.format.decode(c.wireObject, true)
	}
	if crd != nil {
		x.Engine.SawDefinition(crd)
	}
}

// definitionIn reads the versions out of a definition in protobuf. Its Go type belongs to
// the API server's module, which is too large to link for that.
func definitionIn(object wireObject) engine.Object {
	// These are from the generated.proto of apiextensions.k8s.io/v1.
	const (
		specField, statusField             = 2, 3
		versionsField, storedVersionsField = 7, 3
		nameField, storageField            = 1, 3
	)
	var versions, storedVersions []any
	for number, value := range fieldsOf(field(object.raw, specField)) {
		if number == versionsField {
			isStorage := bytes.Equal(field(value, storageField), []byte{1})
			versions = append(versions, jsontree.Object{"name": string(field(value, nameField)), "storage": isStorage})
		}
	}
	for number, value := range fieldsOf(field(object.raw, statusField)) {
		if number == storedVersionsField {
			storedVersions = append(storedVersions, string(value))
		}
	}
	crd := &unstructured.Unstructured{Object: jsontree.Object{
		"spec":   jsontree.Object{"versions": versions},
		"status": jsontree.Object{"storedVersions": storedVersions},
	}}
	crd.SetName(object.name)
	crd.SetUID(object.uid)
	crd.SetResourceVersion(object.resourceVersion)
	return crd
}
