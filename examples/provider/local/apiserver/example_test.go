package apiserver_test

import (
	"context"
	"fmt"

	"github.com/statusquo/statusquo/examples/provider/apis/v1alpha1"
	"github.com/statusquo/statusquo/examples/provider/crds"
	"github.com/statusquo/statusquo/examples/provider/local/apiserver"
)

func Example() {
	server, err := apiserver.Start()
	if err != nil {
		panic(err)
	}
	defer server.Stop()

	if err := server.InstallCRDs(context.Background(), crds.Bucket()); err != nil {
		panic(err)
	}
	mapping, err := server.Mapper().RESTMapping(v1alpha1.BucketGVK.GroupKind())
	if err != nil {
		panic(err)
	}
	fmt.Println(mapping.Resource)
	// Output: s3.statusquo.example/v1alpha1, Resource=buckets
}
