package realerrors

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	azruntime "github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"google.golang.org/api/googleapi"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// awsConfig is built by hand, so that nothing looks at the environment or asks a metadata service.
func awsConfig(endpoint string) aws.Config {
	return aws.Config{
		Region:           "eu-west-1",
		BaseEndpoint:     aws.String(endpoint),
		Credentials:      credentials.NewStaticCredentialsProvider("dummy", "dummy", ""),
		RetryMaxAttempts: 1,
	}
}

func TestAWSS3(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		id, host := fmt.Sprintf("%X", randomBytes(8)), base64.StdEncoding.EncodeToString(randomBytes(56))
		w.Header().Set("x-amz-request-id", id)
		w.Header().Set("x-amz-id-2", host)
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, `<Error><Code>AccessDenied</Code><Message>No access to %s</Message><RequestId>%s</RequestId><HostId>%s</HostId></Error>`,
			r.URL.Path, id, host)
	})
	client := s3.NewFromConfig(awsConfig(server.URL), func(o *s3.Options) { o.UsePathStyle = true })
	create := func(bucket string) func() error {
		return func() error {
			_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &bucket})
			return err
		}
	}

	err := checkNoisy(t, create("logs-20270203"), create("logs-20270204"))
	if api, ok := errors.AsType[smithy.APIError](err); !ok || api.ErrorCode() != "AccessDenied" {
		t.Errorf("the SDK's error is out of reach in %#v", err)
	}
}

func TestAWSSTS(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, `<ErrorResponse><Error><Code>AccessDenied</Code><Message>User: arn:aws:sts::111122223333:assumed-role/provider/aws-go-sdk-%d may not assume %s</Message></Error><RequestId>%s</RequestId></ErrorResponse>`,
			time.Now().UnixNano(), r.FormValue("RoleArn"), uuid.NewUUID())
	})
	client := sts.NewFromConfig(awsConfig(server.URL))
	assume := func(account string) func() error {
		return func() error {
			_, err := client.AssumeRole(t.Context(), &sts.AssumeRoleInput{
				RoleArn: aws.String("arn:aws:iam::" + account + ":role/deploy"), RoleSessionName: aws.String("test"),
			})
			return err
		}
	}
	_ = checkNoisy(t, assume("444455556666"), assume("777788889999"))
}

func TestAzure(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, `{"error":{"code":"AuthorizationFailed","message":"Not allowed.\nRequestId:%s\nTime:%s","correlationId":"%s"}}`,
			uuid.NewUUID(), time.Now().UTC().Format("2006-01-02T15:04:05.0000000Z"), uuid.NewUUID())
	})
	pipeline := azruntime.NewPipeline("realerrors", "v0.0.0", azruntime.PipelineOptions{},
		&policy.ClientOptions{Transport: server.Client(), Retry: policy.RetryOptions{MaxRetries: -1}})
	get := func(subscription string) func() error {
		return func() error {
			req, err := azruntime.NewRequest(t.Context(), http.MethodGet, server.URL+"/subscriptions/"+subscription+"/resourceGroups/data")
			if err != nil {
				t.Fatal(err)
			}
			resp, err := pipeline.Do(req)
			if err != nil {
				t.Fatal(err)
			}
			defer resp.Body.Close() //nolint:errcheck // It is only read.
			return azruntime.NewResponseError(resp)
		}
	}

	err := checkNoisy(t, get(string(uuid.NewUUID())), get(string(uuid.NewUUID())))
	if resp, ok := errors.AsType[*azcore.ResponseError](err); !ok || resp.ErrorCode != "AuthorizationFailed" {
		t.Errorf("the SDK's error is out of reach in %#v", err)
	}
}

func TestGoogle(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, `{"error":{"code":403,"message":"Denied on %s\nHelp Token: %s","details":[{"@type":"type.googleapis.com/google.rpc.RequestInfo","requestId":"0x%x"}]}}`,
			strings.TrimPrefix(r.URL.Path, "/"), base64.RawURLEncoding.EncodeToString(randomBytes(72)), randomBytes(8))
	})
	get := func(project string) func() error {
		return func() error {
			resp, err := server.Client().Get(server.URL + "/projects/" + project)
			if err != nil {
				t.Fatal(err)
			}
			defer resp.Body.Close() //nolint:errcheck // It is only read.
			return googleapi.CheckResponse(resp)
		}
	}

	err := checkNoisy(t, get("173807632548"), get("726040127071"))
	if api, ok := errors.AsType[*googleapi.Error](err); !ok || api.Code != http.StatusForbidden {
		t.Errorf("the SDK's error is out of reach in %#v", err)
	}
}
