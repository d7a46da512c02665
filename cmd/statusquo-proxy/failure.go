package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// upstreamFailed ends a request to which the API server gave no response, so that the caller
// does what it would have done without a proxy.
//
// Clients treat a failure of the network differently from any status code. So an HTTP/1
// connection is closed. An HTTP/2 connection also carries requests that may yet succeed, and
// stays open: the caller gets the status to which client-go reacts as to that failure.
func (p *proxy) upstreamFailed(w http.ResponseWriter, req *http.Request, err error) {
	if !errors.Is(req.Context().Err(), context.Canceled) {
		// The query is left out, since it holds the command line of an exec.
		p.log.Warn("No response from the API server", "method", req.Method, "path", req.URL.Path, "error", err)
	}
	message := "statusquo-proxy got no response from the API server: " + err.Error()
	if errors.Is(req.Context().Err(), context.DeadlineExceeded) {
		writeStatus(w, apierrors.NewTimeoutError(message, 0))
		return
	}
	// A watch is also cancelled when the proxy stops, and its caller should resume it.
	isOutage := isNetworkFailure(err) || errors.Is(err, context.Canceled)
	if isOutage && req.ProtoMajor == 1 {
		panic(http.ErrAbortHandler)
	}
	// Without a proxy, client-go repeats just these by itself. With this header it would
	// repeat a write too, although the first may have landed.
	if req.Method == http.MethodGet && isBrokenConnection(err) {
		w.Header().Set("Retry-After", "1")
	}
	if isOutage && isWatch(req) {
		// An informer resumes its watch after this status, and lists again after any other.
		writeStatus(w, apierrors.NewTooManyRequests(message, 0))
		return
	}
	writeStatus(w, apierrors.NewServiceUnavailable(message))
}

// isNetworkFailure is false for a certificate that is not trusted, or a credential plugin
// that fails. Those do not pass by themselves, so the caller should be told the cause.
func isNetworkFailure(err error) bool {
	var failedOperation *net.OpError
	return errors.As(err, &failedOperation) || utilnet.IsTimeout(err) || isBrokenConnection(err)
}

func isBrokenConnection(err error) bool {
	isEOF := utilnet.IsProbableEOF(err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	return isEOF || utilnet.IsConnectionReset(err) || utilnet.IsHTTP2ConnectionLost(err)
}

// writeStatus answers with an error in the API server's own form.
func writeStatus(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.APIVersion = "v1"
	status.Kind = "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status) // This fails only if the caller has gone.
}
