package apiserver

import (
	"context"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
)

// InstallCRDs installs each CRD as [InstallCRD] does, and adds it to [Server.Mapper].
func (s *Server) InstallCRDs(ctx context.Context, crds ...*apiextensionsv1.CustomResourceDefinition) error {
	for _, crd := range crds {
		if err := InstallCRD(ctx, s.config, crd); err != nil {
			return err
		}
		s.mapper.add(crd.Spec)
	}
	return nil
}

// InstallCRD creates crd on any API server, or replaces the spec of the one
// with its name, and waits until every served version can be listed. A replaced
// schema takes effect a moment after it returns.
func InstallCRD(ctx context.Context, cfg *rest.Config, crd *apiextensionsv1.CustomResourceDefinition) error {
	clients, err := clientset.NewForConfig(cfg)
	if err != nil {
		return fmt.Errorf("cannot install CRD %s: %w", crd.Name, err)
	}
	crds := clients.ApiextensionsV1().CustomResourceDefinitions()

	_, err = crds.Create(ctx, crd.DeepCopy(), metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			stored, err := crds.Get(ctx, crd.Name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			stored.Spec = crd.Spec
			_, err = crds.Update(ctx, stored, metav1.UpdateOptions{})
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("cannot install CRD %s: %w", crd.Name, err)
	}

	for _, gv := range servedVersions(crd.Spec) {
		var listErr error
		err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			listErr = clients.Discovery().RESTClient().Get().
				AbsPath("/apis", gv.Group, gv.Version, crd.Spec.Names.Plural).Param("limit", "1").Do(ctx).Error()
			return listErr == nil, nil
		})
		if err != nil {
			return fmt.Errorf("CRD %s is not served in %s: %w: %w", crd.Name, gv.Version, err, listErr)
		}
	}
	return nil
}

func servedVersions(crd apiextensionsv1.CustomResourceDefinitionSpec) []schema.GroupVersion {
	var served []schema.GroupVersion
	for _, v := range crd.Versions {
		if v.Served {
			served = append(served, schema.GroupVersion{Group: crd.Group, Version: v.Name})
		}
	}
	return served
}
