package main

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// upstreamFailed answers a request to which the API server gave no response.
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
	// Without a proxy, client-go repeats just these by itself. With this header it would
	// repeat a write too, although the first may have landed.
	if req.Method == http.MethodGet && (utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)) {
		w.Header().Set("Retry-After", "1")
	}
	writeStatus(w, apierrors.NewServiceUnavailable(message))
}

// writeStatus answers with an error in the API server's own form.
func writeStatus(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status) // This fails only if the caller has gone.
}
