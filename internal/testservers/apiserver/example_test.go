package apiserver_test

import (
	"context"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/statusquo/statusquo/internal/testservers/apiserver"
)

func Example() {
	server, err := apiserver.Start()
	if err != nil {
		panic(err)
	}
	defer server.Stop()

	err = server.InstallCRDs(context.Background(), &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "widgets.example.com"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "example.com",
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "Widget", Plural: "widgets"},
			Scope: apiextensionsv1.NamespaceScoped,
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}},
			}},
		},
	})
	if err != nil {
		panic(err)
	}
	mapping, err := server.Mapper().RESTMapping(schema.GroupKind{Group: "example.com", Kind: "Widget"})
	if err != nil {
		panic(err)
	}
	fmt.Println(mapping.Resource)
	// Output: example.com/v1, Resource=widgets
}
