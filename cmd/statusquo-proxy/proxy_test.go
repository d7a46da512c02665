package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/statusquo/statusquo/internal/ledger"
)

// proxyTo returns a function that sends a request through a proxy to a server that handler plays.
func proxyTo(t *testing.T, handler http.HandlerFunc) func(method, path, body string, header http.Header) (string, error) {
	t.Helper()
	upstream := httptest.NewServer(handler)
	t.Cleanup(upstream.Close)
	p, err := newProxy(&rest.Config{Host: upstream.URL}, "token", &options{}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	front := httptest.NewServer(p)
	t.Cleanup(front.Close)
	return func(method, path, body string, header http.Header) (string, error) {
		req, _ := http.NewRequestWithContext(t.Context(), method, front.URL+path, strings.NewReader(body))
		req.Header = header
		req.Header.Set("Authorization", "Bearer token")
		req.Header.Set("Content-Type", "application/json")
		resp, err := front.Client().Do(req)
		if err != nil {
			return "", err
		}
		defer func() { _ = resp.Body.Close() }()
		data, err := io.ReadAll(resp.Body)
		return string(data), err
	}
}

func TestAWriteThatAsksForAnUpgradeIsRecorded(t *testing.T) {
	const path = "/api/v1/namespaces/shop/pods/a"
	pod := func(version int32, phase string) string {
		return fmt.Sprintf(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a","namespace":"shop","uid":"1","resourceVersion":"%d"},"status":{"phase":%q}}`, version, phase)
	}
	var writes atomic.Int32
	send := proxyTo(t, func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if req.Method == http.MethodGet {
			_, _ = io.WriteString(w, pod(1, "Running"))
		} else {
			_, _ = io.WriteString(w, pod(1+writes.Add(1), "Failed"))
		}
	})
	_, getErr := send(http.MethodGet, path, "", http.Header{})
	_, upgradeErr := send(http.MethodPut, path+"/status", pod(1, "Failed"), http.Header{"Connection": {"Upgrade"}, "Upgrade": {"h2c"}})
	_, backErr := send(http.MethodPut, path+"/status", pod(1, "Running"), http.Header{})
	if err := errors.Join(getErr, upgradeErr, backErr); err != nil || writes.Load() != 2 {
		t.Errorf("the server got %d writes, want 2: %v", writes.Load(), err)
	}
}

func TestADroppedConnectionEndsAWatchButBreaksALog(t *testing.T) {
	send := proxyTo(t, func(w http.ResponseWriter, req *http.Request) {
		_, _ = io.WriteString(w, "first\n"+req.URL.Query().Get("then"))
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	for path, wantErr := range map[string]bool{
		"/api/v1/pods?watch=true":                        false,
		"/api/v1/pods?watch=true&then=half-an-event":     true,
		"/api/v1/watch/pods":                             false,
		"/api/v1/namespaces/shop/pods/a/log?follow=true": true,
	} {
		if got, err := send(http.MethodGet, path, "", http.Header{}); (err != nil) != wantErr || !strings.HasPrefix(got, "first\n") {
			t.Errorf("%s gave %q, %v; want an error: %t", path, got, err, wantErr)
		}
	}
}

func TestNoLateWriteIsSentOnceTheProxyStops(t *testing.T) {
	var arrived atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived.Add(1) }))
	defer server.Close()
	serving, stop := context.WithCancel(t.Context())
	defer stop()
	u, err := newUpstream(serving, &rest.Config{Host: server.URL}, &report{})
	if err != nil {
		t.Fatal(err)
	}
	wantSent := func(ctx context.Context, want bool, reason string) {
		t.Helper()
		before := arrived.Load()
		req, _ := http.NewRequestWithContext(ctx, http.MethodPatch, server.URL, strings.NewReader("{}"))
		if resp, err := u.RoundTrip(req); err == nil {
			_ = resp.Body.Close()
		}
		if got := arrived.Load() > before; got != want {
			t.Errorf("sent: %t, want %t\n%s", got, want, reason)
		}
	}
	wantSent(ledger.Late(t.Context()), true, "The proxy is serving.")
	stop()
	wantSent(ledger.Late(t.Context()), false, "Another controller may have taken over.")
	wantSent(t.Context(), true, "The controller's own requests are drained.")
}

// controller-runtime's manager and metrics would add to the image, and take client-go's global hooks.
func TestNoManagerIsLinked(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	if found := regexp.MustCompile(`controller-runtime/pkg/(manager|metrics)\b`).Find(packages); found != nil {
		t.Errorf("the proxy links %s", found)
	}
}
