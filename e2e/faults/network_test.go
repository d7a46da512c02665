package faults

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/transport"

	"github.com/statusquo/statusquo/e2e/internal/harness"
)

// A fault is what happens to one request on its way.
type fault func(next http.RoundTripper, req *http.Request) (*http.Response, error)

// intercept returns a wrapper that gives the fault to each request.
func intercept(f fault) transport.WrapperFunc {
	return func(next http.RoundTripper) http.RoundTripper {
		return harness.RoundTripperFunc(func(req *http.Request) (*http.Response, error) { return f(next, req) })
	}
}

// onWrite returns a wrapper that gives the fault to the nth write, counted from 1.
func onWrite(n int64, f fault) transport.WrapperFunc {
	var writes atomic.Int64
	return intercept(func(next http.RoundTripper, req *http.Request) (*http.Response, error) {
		if req.Method != http.MethodGet && writes.Add(1) == n {
			return f(next, req)
		}
		return next.RoundTrip(req)
	})
}

// refuse answers as the server does, without asking it.
func refuse(code int, message string) fault {
	return func(_ http.RoundTripper, req *http.Request) (*http.Response, error) {
		answer := httptest.NewRecorder()
		answer.Header().Set("Content-Type", "application/json")
		answer.WriteHeader(code)
		_, err := answer.WriteString(toJSON(metav1.Status{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
			Status:   metav1.StatusFailure,
			Code:     int32(code),
			Message:  message,
		}))
		resp := answer.Result()
		resp.Request = req
		return resp, err
	}
}

var errLost = errors.New("the connection was lost")

func loseRequest(http.RoundTripper, *http.Request) (*http.Response, error) { return nil, errLost }

func loseResponse(next http.RoundTripper, req *http.Request) (*http.Response, error) {
	resp, err := next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	return nil, errors.Join(errLost, resp.Body.Close())
}
