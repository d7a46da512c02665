package transport_test

import (
	"fmt"
	"net/url"

	"github.com/statusquo/statusquo/internal/adapter/transport"
)

func ExampleParseURL() {
	target, ok := transport.ParseURL(&url.URL{Path: "/apis/apps/v1/namespaces/default/deployments/web/status"})
	fmt.Println(ok, target.Resource, target.Version, target.Namespace, target.Name, target.Subresource)
	// Output: true deployments.apps v1 default web status
}
