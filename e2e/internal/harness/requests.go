package harness

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Request is one HTTP request to the API server.
type Request struct {
	Time   time.Time
	Method string
	Path   string
	Query  url.Values
	// Code is the answer's HTTP status, or 0 while there is none.
	Code int
}

func (r Request) String() string { return r.Method + " " + r.Path }

// A Filter selects requests.
type Filter func(Request) bool

// Write selects creates, updates, patches and deletes, status writes included.
func Write(r Request) bool { return r.Method != http.MethodGet }

// StatusWrite selects writes to a status subresource.
func StatusWrite(r Request) bool { return Write(r) && strings.HasSuffix(r.Path, "/status") }

// Read selects gets and lists, but not watches.
func Read(r Request) bool { return r.Method == http.MethodGet && !Watch(r) }

// Watch selects watches.
func Watch(r Request) bool { return r.Query.Get("watch") == "true" }

// Resource selects requests for one resource, given by its plural: "widgets".
func Resource(plural string) Filter {
	return func(r Request) bool { return strings.Contains(r.Path+"/", "/"+plural+"/") }
}

// Requests records requests as they are sent. The zero value is ready to use,
// and it is safe for concurrent use.
type Requests struct {
	mu   sync.Mutex
	sent []*Request
}

// List returns, oldest first, the requests that pass every filter.
func (rs *Requests) List(filters ...Filter) []Request {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	var list []Request
	for _, r := range rs.sent {
		if !slices.ContainsFunc(filters, func(passes Filter) bool { return !passes(*r) }) {
			list = append(list, *r)
		}
	}
	return list
}

// Count returns how many requests pass every filter.
func (rs *Requests) Count(filters ...Filter) int { return len(rs.List(filters...)) }

// Reset forgets the requests so far.
func (rs *Requests) Reset() {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.sent = nil
}

// Transport returns a transport that records each request and passes it to next.
func (rs *Requests) Transport(next http.RoundTripper) http.RoundTripper {
	return RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
		r := &Request{Time: time.Now(), Method: req.Method, Path: req.URL.Path, Query: req.URL.Query()}
		rs.mu.Lock()
		rs.sent = append(rs.sent, r)
		rs.mu.Unlock()

		resp, err := next.RoundTrip(req)
		if err == nil {
			rs.mu.Lock()
			r.Code = resp.StatusCode
			rs.mu.Unlock()
		}
		return resp, err
	})
}

// RoundTripperFunc makes a transport of a function, for tests that inject faults.
type RoundTripperFunc func(*http.Request) (*http.Response, error)

// RoundTrip calls f.
func (f RoundTripperFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }
