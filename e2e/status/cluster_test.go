//go:build cluster

package status_test

import (
	"net/http"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/statusquo/statusquo/e2e/internal/harness"
	"github.com/statusquo/statusquo/statuswriter"
)

func TestClusterMetadataThroughStatusIsSent(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	labels := map[string]string{"app": "w"}
	d := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.key.Namespace, Name: r.key.Name},
		Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:1"}}},
		}},
	}
	r.must(r.Client.Create(t.Context(), d))
	c := statuswriter.WrapClient(r.NewClient())
	for name, write := range map[string]func(before *appsv1.Deployment) error{
		"update": func(*appsv1.Deployment) error { return c.Status().Update(t.Context(), d) },
		"patch": func(before *appsv1.Deployment) error {
			return c.Status().Patch(t.Context(), d, client.MergeFrom(before))
		},
	} {
		for i, want := range []int{1, 0} {
			r.must(c.Get(t.Context(), r.key, d))
			before := d.DeepCopy()
			d.Annotations, d.Status.Replicas = map[string]string{"example.com/by": name}, 1
			got := r.writes(func() { r.must(write(before)) })
			if r.must(r.Client.Get(t.Context(), r.key, d)); got != want || d.Annotations["example.com/by"] != name {
				t.Errorf("%s %d sent %d requests, want %d, and stored %v", name, i+1, got, want, d.Annotations)
			}
		}
	}
}

func TestClusterNoNewPermissionIsNeeded(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		verbs      []string
		wantWrites int
	}{
		"WriteOnly": {nil, 3},
		"ListOnly":  {[]string{"list"}, 3},
		"GetOnly":   {[]string{"get"}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.impersonate("controller", tc.verbs)
			c := r.startWrapped(func(o *manager.Options) {
				o.Client.Cache = &client.CacheOptions{DisableFor: []client.Object{&widget{}}}
			}).GetClient()
			w := r.stored()
			got := r.writes(func() {
				for range 3 {
					switch name {
					case "ListOnly":
						r.must(c.List(t.Context(), &harness.WidgetList{}, client.InNamespace(r.Namespace)))
					case "GetOnly":
						w = r.get(c)
					}
					w.Status = failing("access denied")
					r.must(c.Status().Update(t.Context(), w))
				}
			})
			forbidden := r.Requests.List(func(r harness.Request) bool { return r.Code == http.StatusForbidden })
			if got != tc.wantWrites || len(forbidden) > 0 || r.Requests.Count(harness.Watch) > 0 {
				t.Errorf("Sent %v, want %d writes and no watch; forbidden: %v", r.Requests.List(), tc.wantWrites, forbidden)
			}
			if err := c.Delete(t.Context(), w); !apierrors.IsForbidden(err) {
				t.Errorf("The role is not enforced: %v", err)
			}
		})
	}
}

// impersonate makes the rig's later clients a user who may update the status of
// Widgets, and use verbs on them.
func (r *rig) impersonate(user string, verbs []string) {
	meta := metav1.ObjectMeta{Namespace: r.Namespace, Name: user}
	role := &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{APIGroups: []string{r.gvk.Group}, Resources: []string{"widgets/status"}, Verbs: []string{"update"}}}}
	if len(verbs) > 0 {
		role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: []string{r.gvk.Group}, Resources: []string{"widgets"}, Verbs: verbs})
	}
	r.must(r.Client.Create(r.t.Context(), role))
	r.must(r.Client.Create(r.t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: meta,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: user},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	}))
	harness.Eventually(r.t, "the role", func() bool {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: r.Namespace, Verb: "update", Group: r.gvk.Group, Resource: "widgets", Subresource: "status",
		}}}
		r.must(r.Client.Create(r.t.Context(), review))
		return review.Status.Allowed
	})
	r.Config.Impersonate.UserName = user
}
