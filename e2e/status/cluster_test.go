//go:build cluster

package status_test

import (
	"net/http"
	"slices"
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
		pass := func() {
			r.must(c.Get(t.Context(), r.key, d))
			before := d.DeepCopy()
			d.Annotations = map[string]string{"example.com/by": name}
			d.Status.Replicas = 1
			r.must(write(before))
		}
		got := r.writes(pass)
		r.must(r.Client.Get(t.Context(), r.key, d))
		if got != 1 || d.Annotations["example.com/by"] != name {
			t.Errorf("The %s sent %d requests, want 1, and stored %v", name, got, d.Annotations)
		}
		if got := r.sentByQuick(pass); slices.ContainsFunc(got, harness.Write) {
			t.Errorf("The same %s again sent %v, want no write", name, got)
		}
	}
}

func TestClusterNoNewPermissionIsNeeded(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		verbs []string
		// wantWrites is for a pass that brings only noise.
		wantWrites int
	}{
		"WriteOnly": {nil, 1},
		"ListOnly":  {[]string{"list"}, 1},
		"GetOnly":   {[]string{"get"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.impersonate("controller", tc.verbs)
			c := r.startWrapped(func(o *manager.Options) {
				o.Client.Cache = &client.CacheOptions{DisableFor: []client.Object{&widget{}}}
			}).GetClient()
			w := r.stored()
			pass := func() {
				switch name {
				case "ListOnly":
					r.must(c.List(t.Context(), &harness.WidgetList{}, client.InNamespace(r.Namespace)))
				case "GetOnly":
					w = r.get(c)
				}
				w.Status = failing("access denied")
				r.must(c.Status().Update(t.Context(), w))
			}
			pass()
			var got int
			harness.Eventually(t, "a pass that ends while its read counts", func() bool {
				return isQuick(func() { got = r.writes(pass) })
			})
			forbidden := r.Requests.List(func(r harness.Request) bool { return r.Code == http.StatusForbidden })
			if got != tc.wantWrites || len(forbidden) > 0 || r.Requests.Count(harness.Watch) > 0 {
				t.Errorf("Sent %v, want %d writes in the last pass and no watch; forbidden: %v", r.Requests.List(), tc.wantWrites, forbidden)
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
