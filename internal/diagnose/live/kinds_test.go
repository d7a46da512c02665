package live_test

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"github.com/statusquo/statusquo/internal/diagnose/live"
)

// twoClouds serves a kind Bucket in two groups, one of which has two versions.
// Both are in a category named like the kind, as Crossplane's ProviderConfigs may be.
type twoClouds struct{ discovery.DiscoveryInterface }

func (twoClouds) ServerGroupsAndResources() (groups []*metav1.APIGroup, lists []*metav1.APIResourceList, err error) {
	serve := func(name string, versions ...string) {
		group := &metav1.APIGroup{Name: name}
		for _, version := range versions {
			// The last version is the preferred one.
			group.PreferredVersion = metav1.GroupVersionForDiscovery{GroupVersion: name + "/" + version, Version: version}
			group.Versions = append(group.Versions, group.PreferredVersion)
			lists = append(lists, &metav1.APIResourceList{GroupVersion: name + "/" + version, APIResources: []metav1.APIResource{
				{Name: "buckets", Kind: "Bucket", Categories: []string{"managed", "bucket"}, Verbs: []string{"list", "watch"}},
			}})
		}
		groups = append(groups, group)
	}
	serve("s3.example.com", "v1beta1", "v1")
	serve("gcs.example.com", "v1")
	return groups, lists, nil
}

func ExampleCatalog_Resolve() {
	catalog, err := live.Discover(twoClouds{}, nil)
	if err != nil {
		panic(err)
	}
	for _, name := range []string{"Bucket", "bucket", "bucket.gcs", "buckets.v1beta1.s3.example.com", "managed", "pails"} {
		resources, err := catalog.Resolve(name)
		if err != nil {
			fmt.Println(err)
		}
		for _, resource := range resources {
			fmt.Println(name, "is", resource, resource.Version)
		}
	}
	// Output:
	// Bucket is buckets.s3.example.com v1
	// bucket is buckets.s3.example.com v1
	// bucket is buckets.gcs.example.com v1
	// bucket.gcs is buckets.gcs.example.com v1
	// buckets.v1beta1.s3.example.com is buckets.s3.example.com v1beta1
	// managed is buckets.s3.example.com v1
	// managed is buckets.gcs.example.com v1
	// the server has no kind "pails"; see kubectl api-resources
}
