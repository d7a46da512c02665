package harness

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// WidgetCRD returns the CRD of [Widget], which every server has from the start.
func WidgetCRD() *apiextensionsv1.CustomResourceDefinition { return WidgetCRDNamed(WidgetGVK.Kind) }

// WidgetCRDNamed returns a CRD with Widget's group, versions and schema under
// another kind, for a test to edit and install. Its plural is the kind in lower
// case with an "s". Each version has its own copy of the schema.
func WidgetCRDNamed(kind string) *apiextensionsv1.CustomResourceDefinition {
	singular := strings.ToLower(kind)
	version := func(name string, storage bool) apiextensionsv1.CustomResourceDefinitionVersion {
		return apiextensionsv1.CustomResourceDefinitionVersion{
			Name:         name,
			Served:       true,
			Storage:      storage,
			Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: widgetSchema()},
			Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
		}
	}
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: singular + "s." + WidgetGVK.Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group:    WidgetGVK.Group,
			Scope:    apiextensionsv1.NamespaceScoped,
			Names:    apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, ListKind: kind + "List", Singular: singular, Plural: singular + "s"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{version(WidgetGVK.Version, true), version(WidgetV2GVK.Version, false)},
		},
	}
}

func widgetSchema() *apiextensionsv1.JSONSchemaProps {
	type props = apiextensionsv1.JSONSchemaProps
	type fields = map[string]props
	var (
		text    = props{Type: "string"}
		integer = props{Type: "integer", Format: "int64"}
		textMap = props{Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: &text}}
	)
	// The required fields and the message's limit are those of metav1.Condition.
	condition := props{
		Type:     "object",
		Required: []string{"type", "status", "reason", "message", "lastTransitionTime"},
		Properties: fields{
			"type":               text,
			"status":             text,
			"reason":             text,
			"message":            {Type: "string", MaxLength: new(int64(32768))},
			"observedGeneration": integer,
			"lastTransitionTime": {Type: "string", Format: "date-time"},
		},
	}
	root := props{Type: "object", Properties: fields{
		"spec": {Type: "object", Properties: fields{
			"size":     integer,
			"color":    text,
			"paused":   {Type: "boolean"},
			"settings": textMap,
		}},
		"status": {Type: "object", Properties: fields{
			"conditions": {
				Type:         "array",
				Items:        &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &condition},
				XListType:    new("map"),
				XListMapKeys: []string{"type"},
			},
			"observedGeneration": integer,
			"counter":            integer,
			"items":              {Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &text}},
			"phase":              text,
			"lastError":          text,
			"details":            textMap,
		}},
	}}
	return root.DeepCopy() // So that no two fields share a schema.
}
