package harness

import (
	"context"
	"net/http"
	"net/url"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

type (
	memberKey struct{}
	userKey   struct{}
)

// ToMember returns a context whose requests [RouteByContext] sends to the member cluster.
func ToMember(ctx context.Context) context.Context { return context.WithValue(ctx, memberKey{}, true) }

// RouteByContext returns a wrapper that picks the cluster by the request's context, as
// multi-cluster controllers do. Requests for the member go by that config, with its credentials.
func RouteByContext(member *rest.Config) (transport.WrapperFunc, error) {
	address, err := url.Parse(member.Host)
	if err != nil {
		return nil, err
	}
	toMember, err := rest.TransportFor(member)
	if err != nil {
		return nil, err
	}
	return func(toHub http.RoundTripper) http.RoundTripper {
		return RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
			if req.Context().Value(memberKey{}) == nil {
				return toHub.RoundTrip(req)
			}
			routed := req.Clone(req.Context())
			routed.URL.Host = address.Host
			routed.Host = ""
			routed.Header.Del("Authorization")
			resp, err := toMember.RoundTrip(routed)
			if err == nil {
				// A wrapper need not let its callers see where a request went.
				resp.Request = req
			}
			return resp, err
		})
	}, nil
}

// AsUser returns a context whose requests [ImpersonateByContext] sends as this user.
func AsUser(ctx context.Context, name string, groups ...string) context.Context {
	return context.WithValue(ctx, userKey{}, transport.ImpersonationConfig{UserName: name, Groups: groups})
}

// ImpersonateByContext is a wrapper that picks the user by the request's context.
func ImpersonateByContext(next http.RoundTripper) http.RoundTripper {
	return RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
		user, ok := req.Context().Value(userKey{}).(transport.ImpersonationConfig)
		if !ok {
			return next.RoundTrip(req)
		}
		return transport.NewImpersonatingRoundTripper(user, next).RoundTrip(req)
	})
}
