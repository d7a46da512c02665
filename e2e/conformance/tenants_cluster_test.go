//go:build cluster

package conformance_test

import (
	"net/http"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// A tenant is a service account in the run's namespace.
type tenant struct{ user, token string }

func newTenant(r *run, name string) tenant {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: r.key.Namespace, Name: name}}
	r.must(r.env.Client.Create(r.ctx, account))
	request := &authenticationv1.TokenRequest{}
	r.must(r.env.Client.SubResource("token").Create(r.ctx, account, request))
	return tenant{user: "system:serviceaccount:" + r.key.Namespace + ":" + name, token: request.Status.Token}
}

// admit lets who do anything to Widgets in the run's namespace.
func admit(r *run, who tenant) {
	meta := metav1.ObjectMeta{Namespace: r.key.Namespace, Name: "widgets"}
	r.must(r.env.Client.Create(r.ctx, &rbacv1.Role{
		ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{APIGroups: []string{widgets.gvk.Group}, Resources: []string{"*"}, Verbs: []string{"*"}}},
	}))
	r.must(r.env.Client.Create(r.ctx, &rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: meta.Name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: who.user}},
	}))
	cfg := r.env.UnrecordedConfig()
	cfg.Impersonate.UserName = who.user
	c := r.newClient(cfg)
	harness.Eventually(r.t, "the role to take effect", func() bool { return c.Get(r.ctx, r.key, r.empty()) == nil })
}

// dropCertificate leaves the run's config with no credentials of its own.
func dropCertificate(r *run) { r.env.Config.CertData, r.env.Config.KeyData = nil, nil }

// sharingATransport returns clients that differ only in what as adds to their requests.
func sharingATransport(r *run, as func(tenant, http.RoundTripper) http.RoundTripper) func(tenant) client.Client {
	shared, err := rest.TransportFor(r.config())
	r.must(err)
	return func(who tenant) client.Client {
		c, err := client.New(r.env.Config, client.Options{Scheme: r.env.Scheme, Mapper: r.env.Mapper, HTTPClient: &http.Client{Transport: as(who, shared)}})
		r.must(err)
		return c
	}
}

func TestClusterTenantsNeverSeeEachOthersObjects(t *testing.T) {
	scenarios := map[string]scenario{}
	for name, connect := range map[string]func(*run) func(tenant) client.Client{
		"TokenInTheConfig": func(r *run) func(tenant) client.Client {
			dropCertificate(r)
			shared := r.config()
			return func(who tenant) client.Client {
				cfg := rest.CopyConfig(shared)
				cfg.BearerToken = who.token
				return r.newClient(cfg)
			}
		},
		"TokenBeneathTheLibrary": func(r *run) func(tenant) client.Client {
			dropCertificate(r)
			base := r.env.Config
			return func(who tenant) client.Client {
				r.env.Config = rest.CopyConfig(base)
				r.env.Config.Wrap(func(next http.RoundTripper) http.RoundTripper {
					return transport.NewBearerAuthRoundTripper(who.token, next)
				})
				return r.newClient(r.config())
			}
		},
		"TokensOnOneTransport": func(r *run) func(tenant) client.Client {
			dropCertificate(r)
			return sharingATransport(r, func(who tenant, next http.RoundTripper) http.RoundTripper {
				return transport.NewBearerAuthRoundTripper(who.token, next)
			})
		},
		"ImpersonationOnOneTransport": func(r *run) func(tenant) client.Client {
			return sharingATransport(r, func(who tenant, next http.RoundTripper) http.RoundTripper {
				return transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{UserName: who.user}, next)
			})
		},
	} {
		for _, p := range []part{spec, status} {
			scenarios[name+"/"+string(p)] = scenario{
				reason:  "A skip answers with the stored object, so it is never granted to a tenant that may not read it.",
				subject: widgets,
				steps:   func(r *run) { twoTenants(r, connect(r), p) },
			}
		}
	}
	check(t, scenarios, configClient)
}

func twoTenants(r *run, connect func(tenant) client.Client, p part) {
	member, outsider := newTenant(r, "member"), newTenant(r, "outsider")
	admit(r, member)
	members, outsiders := connect(member), connect(outsider)
	// The patch tells nothing of the object, so the outsider can send the very same.
	patch := func(obj client.Object) (any, error) {
		return mergePatch(write{run: r, obj: obj, part: p, value: map[part]fields{spec: {"size": 5}, status: {"phase": "Running"}}[p]})
	}
	r.use(members)
	r.settles(func() {
		result, err := patch(r.read(r.empty()))
		r.succeeded("the member's patch", result, err)
	})

	r.read(r.empty()) // The library now has a fresh copy, which would serve the member's next write.
	r.client = outsiders
	blank := &harness.Widget{ObjectMeta: metav1.ObjectMeta{Namespace: r.key.Namespace, Name: r.key.Name}}
	if _, err := patch(blank); !apierrors.IsForbidden(err) || blank.UID != "" {
		r.t.Errorf("The outsider got the error %v and the object %+v, want Forbidden and nothing", err, blank)
	}
}
