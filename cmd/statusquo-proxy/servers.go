package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// drainTimeout leaves time for the report within a Pod's default grace period of 30 seconds.
const drainTimeout = 25 * time.Second

// maxStreams is how many requests one HTTP/2 connection may carry, as with kube-apiserver.
const maxStreams = 1000

// servers are the proxy's two ports: one for the API, and one for metrics and probes.
type servers struct {
	apiListener net.Listener
	// metricsListener is nil if no address was given.
	metricsListener net.Listener
	api             *http.Server
}

func listen(apiAddress, metricsAddress string) (s *servers, err error) {
	s = &servers{}
	if s.apiListener, err = net.Listen("tcp", apiAddress); err != nil {
		return nil, fmt.Errorf("--port: %w", err)
	}
	if metricsAddress == "" {
		return s, nil
	}
	if s.metricsListener, err = net.Listen("tcp", metricsAddress); err != nil {
		return nil, fmt.Errorf("--metrics-address: %w", err)
	}
	return s, nil
}

func (s *servers) metricsAddress() string {
	if s.metricsListener == nil {
		return ""
	}
	return s.metricsListener.Addr().String()
}

// start serves in the background. If a server fails, it stops the proxy as SIGTERM does.
func (s *servers) start(p *proxy, certificate tls.Certificate, signals chan<- os.Signal) {
	serve := func(untilClosed func() error) {
		if err := untilClosed(); !errors.Is(err, http.ErrServerClosed) {
			p.log.Error("Cannot serve", "error", err)
			signals <- syscall.SIGTERM
		}
	}
	s.api = newServer(p, p.log)
	s.api.TLSConfig = &tls.Config{Certificates: []tls.Certificate{certificate}}
	go serve(func() error { return s.api.ServeTLS(s.apiListener, "", "") })
	if s.metricsListener != nil {
		go serve(func() error { return newServer(metricsHandler(p.report), p.log).Serve(s.metricsListener) })
	}
}

func newServer(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler:                      handler,
		ErrorLog:                     slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout:            time.Minute,
		DisableGeneralOptionsHandler: true,
		HTTP2: &http.HTTP2Config{
			MaxConcurrentStreams:      maxStreams,
			MaxReceiveBufferPerStream: streamWindow,
			// With less, the bodies of queued writes could block those of the writes that they wait for.
			MaxReceiveBufferPerConnection: maxStreams * streamWindow,
		},
	}
}

// drain waits for the requests in flight, unless another signal comes.
func (s *servers) drain(log *slog.Logger) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	if err := s.api.Shutdown(ctx); err != nil {
		log.Warn("Stopping with requests in flight", "cause", context.Cause(ctx))
	}
}
