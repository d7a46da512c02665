// Command statusquo-proxy skips the needless writes of a controller in any language.
// It is a reverse proxy on loopback, in front of the transport of [statusquo.WrapConfig].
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
	"path/filepath"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/statusquo/statusquo/internal/diagnose"
)

// exitTrouble is the exit status after an error of the proxy's own.
const exitTrouble = 2

// drainTimeout leaves time for the report within a Pod's default grace period of 30 seconds.
const drainTimeout = 25 * time.Second

// gcPercent replaces Go's default of 100, which lets the heap grow to twice what is in use.
// A sidecar's memory is reserved in every Pod, and its processor is mostly idle.
const gcPercent = 25

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	status, err := run(os.Args[1:])
	if errors.Is(err, pflag.ErrHelp) {
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", diagnose.Escape(err.Error()))
	}
	os.Exit(status)
}

// run returns the exit status. Standard output is left to the command.
func run(args []string) (int, error) {
	o, err := parseOptions(args, os.Stdout)
	if err != nil {
		return exitTrouble, err
	}
	log := newLogger(o.verbose)
	cluster, err := o.connection.load()
	if err != nil {
		return exitTrouble, err
	}
	creds, err := newCredentials()
	if err != nil {
		return exitTrouble, err
	}
	p, err := newProxy(cluster.config, creds.token, o, log)
	if err != nil {
		return exitTrouble, err
	}

	// Signals are caught before the kubeconfig appears, since a script may send one at once.
	signals := make(chan os.Signal, len(forwardedSignals))
	if len(o.command) > 0 {
		signal.Notify(signals, forwardedSignals...)
	} else {
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	}

	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(int(o.port))))
	if err != nil {
		return exitTrouble, fmt.Errorf("--port: %w", err)
	}
	var metricsListener net.Listener
	if o.metricsAddress != "" {
		if metricsListener, err = net.Listen("tcp", o.metricsAddress); err != nil {
			return exitTrouble, fmt.Errorf("--metrics-address: %w", err)
		}
	}
	path := o.writeKubeconfig
	if path == "" {
		dir, err := os.MkdirTemp("", "statusquo-proxy-")
		if err != nil {
			return exitTrouble, fmt.Errorf("cannot make a directory for the kubeconfig; name a file with --write-kubeconfig: %w", err)
		}
		defer func() { _ = os.RemoveAll(dir) }()
		path = filepath.Join(dir, "kubeconfig")
	}
	kubeconfig, err := writeKubeconfig(path, creds.kubeconfig(listener.Addr(), cluster.namespace), cluster.files)
	if err != nil {
		return exitTrouble, fmt.Errorf("cannot write the kubeconfig %s: %w", path, err)
	}
	defer kubeconfig.remove()

	server := newServer(p, log)
	server.RegisterOnShutdown(p.endStreams)
	server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{creds.certificate}}
	go serve(func() error { return server.ServeTLS(listener, "", "") }, signals, log)
	ready := []any{"address", listener.Addr(), "upstream", p.upstream.Redacted(), "kubeconfig", kubeconfig.path}
	if metricsListener != nil {
		go serve(func() error { return newServer(metricsHandler(p.report), log).Serve(metricsListener) }, signals, log)
		ready = append(ready, "metrics", metricsListener.Addr())
	}
	log.Info("Ready", ready...)

	status := 0
	if len(o.command) == 0 {
		<-signals
	} else if status, err = runCommand(o.command, kubeconfig.path, signals); err != nil {
		return status, err
	}
	drain(server, log)
	p.report.print(os.Stderr)
	for _, name := range o.neverSkip.unmatched() {
		log.Warn("--never-skip matched no write; name a resource as the report does", "resource", name)
	}
	return status, nil
}

// newLogger also takes over the logs of client-go and controller-runtime.
func newLogger(verbose bool) *slog.Logger {
	level := slog.LevelInfo
	if verbose {
		level-- // This is logr's V(1). client-go logs headers and bodies only from V(7).
	}
	handler := slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})
	klog.SetLogger(logr.FromSlogHandler(handler))
	ctrllog.SetLogger(logr.FromSlogHandler(handler))
	return slog.New(handler)
}

func newServer(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: time.Minute, DisableGeneralOptionsHandler: true,
	}
}

// serve stops the proxy, as SIGTERM does, if a server fails.
func serve(untilClosed func() error, signals chan<- os.Signal, log *slog.Logger) {
	if err := untilClosed(); !errors.Is(err, http.ErrServerClosed) {
		log.Error("Cannot serve", "error", err)
		signals <- syscall.SIGTERM
	}
}

// drain waits for the requests in flight, unless another signal comes.
func drain(server *http.Server, log *slog.Logger) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		log.Warn("Stopping with requests in flight", "cause", context.Cause(ctx))
	}
}
