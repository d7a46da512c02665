package s3server_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"github.com/statusquo/statusquo/internal/testservers/s3server"
)

func Example() {
	server := s3server.Start()
	defer server.Stop()
	create := func() error {
		_, err := server.Client().CreateBucket(context.Background(), &s3.CreateBucketInput{Bucket: new("photos")})
		return err
	}

	server.Deny(s3server.AccessDenied)
	first, second := create(), create()
	cause, _ := errors.AsType[smithy.APIError](first)
	fmt.Println(cause)
	fmt.Println("same text twice:", first.Error() == second.Error())

	server.Allow()
	fmt.Println(create(), "after", server.Calls(), "calls")
	// Output:
	// api error AccessDenied: Access Denied
	// same text twice: false
	// <nil> after 3 calls
}
