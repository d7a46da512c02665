package bucket

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/statusquo/statusquo/examples/provider/apis/v1alpha1"
)

// external manages buckets at one S3 endpoint. It returns the SDK's errors as
// they are, request ids and all.
type external struct{ s3 *s3.Client }

func (e external) Observe(ctx context.Context, b *v1alpha1.Bucket) (managed.ExternalObservation, error) {
	out, err := e.s3.GetBucketVersioning(ctx, &s3.GetBucketVersioningInput{Bucket: bucketName(b)})
	if isNoSuchBucket(err) {
		return managed.ExternalObservation{}, nil
	}
	if err != nil {
		return managed.ExternalObservation{}, fmt.Errorf("cannot read bucket: %w", err)
	}

	b.Status.AtProvider.Versioning = string(out.Status)
	b.SetConditions(xpv2.Available())
	return managed.ExternalObservation{
		ResourceExists:   true,
		ResourceUpToDate: b.Spec.ForProvider.Versioning == (out.Status == types.BucketVersioningStatusEnabled),
		ConnectionDetails: managed.ConnectionDetails{
			"bucket": []byte(*bucketName(b)),
			"region": []byte(e.s3.Options().Region),
		},
	}, nil
}

// Create makes a plain bucket. The next Observe finds what Update must set.
func (e external) Create(ctx context.Context, b *v1alpha1.Bucket) (managed.ExternalCreation, error) {
	in := &s3.CreateBucketInput{Bucket: bucketName(b)}
	// S3 wants every region named but its first, which it refuses by name.
	if region := e.s3.Options().Region; region != "us-east-1" {
		in.CreateBucketConfiguration = &types.CreateBucketConfiguration{LocationConstraint: types.BucketLocationConstraint(region)}
	}
	if _, err := e.s3.CreateBucket(ctx, in); err != nil {
		return managed.ExternalCreation{}, fmt.Errorf("cannot create bucket: %w", err)
	}
	return managed.ExternalCreation{}, nil
}

func (e external) Update(ctx context.Context, b *v1alpha1.Bucket) (managed.ExternalUpdate, error) {
	status := types.BucketVersioningStatusSuspended
	if b.Spec.ForProvider.Versioning {
		status = types.BucketVersioningStatusEnabled
	}
	_, err := e.s3.PutBucketVersioning(ctx, &s3.PutBucketVersioningInput{
		Bucket:                  bucketName(b),
		VersioningConfiguration: &types.VersioningConfiguration{Status: status},
	})
	if err != nil {
		return managed.ExternalUpdate{}, fmt.Errorf("cannot set versioning: %w", err)
	}
	b.Status.AtProvider.Versioning = string(status)
	return managed.ExternalUpdate{}, nil
}

func (e external) Delete(ctx context.Context, b *v1alpha1.Bucket) (managed.ExternalDelete, error) {
	_, err := e.s3.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: bucketName(b)})
	if err != nil && !isNoSuchBucket(err) {
		return managed.ExternalDelete{}, fmt.Errorf("cannot delete bucket: %w", err)
	}
	return managed.ExternalDelete{}, nil
}

// Disconnect does nothing: all Buckets share one client.
func (external) Disconnect(context.Context) error { return nil }

func bucketName(b *v1alpha1.Bucket) *string { return new(meta.GetExternalName(b)) }

// isNoSuchBucket goes by the code, as most operations have no typed error for it.
func isNoSuchBucket(err error) bool {
	apiErr, ok := errors.AsType[smithy.APIError](err)
	return ok && apiErr.ErrorCode() == "NoSuchBucket"
}
