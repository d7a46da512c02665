package transport

import (
	"net/http"
	"net/url"
	"sync"

	"k8s.io/client-go/rest"
)

// credentials gives a late write the token that its client would send by now. client-go
// adds that above this transport, and the one in the deferred request may have expired.
type credentials struct {
	config *rest.Config

	mu sync.Mutex
	// latest and previous are Authorization headers. A client goes on with the previous one for a while.
	latest, previous string
}

// credentialsOf returns nil for a config whose token never changes.
func credentialsOf(cfg *rest.Config) *credentials {
	if cfg.BearerTokenFile == "" && cfg.ExecProvider == nil && cfg.AuthProvider == nil {
		return nil
	}
	c := &credentials{config: rest.CopyConfig(cfg), latest: "Bearer " + cfg.BearerToken}
	c.config.WrapTransport = nil
	if cfg.BearerTokenFile != "" {
		c.config.BearerToken = "" // It is only what the file held at the start.
	}
	return c
}

// gave reports whether a header comes from the config. If it does not, the program has set
// it, and the config's token would be someone else's.
func (c *credentials) gave(header string) bool {
	if c == nil || header == "" {
		return false
	}
	c.mu.Lock()
	isKnown := header == c.latest || header == c.previous
	c.mu.Unlock()
	return isKnown || header == c.current()
}

// current returns the header that client-go would send now or, if that fails, the last one.
func (c *credentials) current() string {
	header := authorizationOf(c.config)
	c.mu.Lock()
	defer c.mu.Unlock()
	if header != "" && header != c.latest {
		c.previous = c.latest
		c.latest = header
	}
	return c.latest
}

// authorizationOf runs client-go's own layers over one that sends nothing, and returns the
// header that they add, or "".
func authorizationOf(cfg *rest.Config) string {
	var probe headerProbe
	layers, err := rest.HTTPWrappersForConfig(cfg, &probe)
	if err != nil {
		return ""
	}
	resp, err := layers.RoundTrip(&http.Request{URL: &url.URL{}, Header: http.Header{}})
	if err == nil {
		_ = resp.Body.Close() // It is empty.
	}
	return probe.authorization
}

type headerProbe struct{ authorization string }

func (p *headerProbe) RoundTrip(req *http.Request) (*http.Response, error) {
	p.authorization = req.Header.Get("Authorization")
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}
