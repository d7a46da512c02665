package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"github.com/statusquo/statusquo/internal/diagnose"
)

// exitTrouble is the exit status after an error of the proxy's own.
const exitTrouble = 2

func main() {
	tuneGarbageCollector()
	status, err := run(os.Args[1:])
	if errors.Is(err, pflag.ErrHelp) {
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", diagnose.Escape(err.Error()))
	}
	os.Exit(status)
}

// ballast is never touched, so it takes no real memory.
var ballast []byte //nolint:unused // It only has to stay reachable.

// tuneGarbageCollector lets the heap grow by a quarter between collections, where Go's default
// lets it double: a sidecar's memory is reserved in every Pod. A small heap would then be
// collected every few requests, so the ballast adds 8 MB to that quarter.
func tuneGarbageCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(25)
	if os.Getenv("GOMEMLIMIT") == "" {
		ballast = make([]byte, 32_000_000)
	}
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
	creds, err := o.credentialsDir.load()
	if err != nil {
		return exitTrouble, err
	}
	p, err := newProxy(cluster.config, creds.Token, o, log)
	if err != nil {
		return exitTrouble, err
	}

	// Signals are caught before any file appears, since a script may send one at once.
	signals := catchSignals(o)
	creds.Port = cmp.Or(int(o.port), creds.Port)
	servers, err := listen(creds.address(), o.metricsAddress)
	if err != nil {
		return exitTrouble, err
	}
	creds.Port = servers.apiListener.Addr().(*net.TCPAddr).Port
	if err := o.credentialsDir.save(creds, cluster.namespace); err != nil {
		return exitTrouble, fmt.Errorf("--credentials-dir: %w", err)
	}
	kubeconfig, remove, err := provideKubeconfig(o, creds, cluster)
	if err != nil {
		return exitTrouble, err
	}
	defer remove()

	servers.start(p, creds.certificate, signals)
	log.Info("Ready", "address", creds.address(), "upstream", p.server.Redacted(), "kubeconfig", kubeconfig, "metrics", servers.metricsAddress())

	status := 0
	if len(o.command) == 0 {
		<-signals
	} else {
		status, err = runCommand(o.command, commandEnvironment(kubeconfig, creds, o.credentialsDir), signals)
		if err != nil {
			return status, err
		}
	}
	p.stop()
	servers.drain(log)
	p.report.print(os.Stderr)
	for _, name := range o.neverSkip.unmatched() {
		log.Warn("--never-skip matched no write; name a resource as the report does", "resource", name)
	}
	return status, nil
}

func catchSignals(o *options) chan os.Signal {
	signals := make(chan os.Signal, len(forwardedSignals))
	if len(o.command) > 0 {
		signal.Notify(signals, forwardedSignals...)
	} else {
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	}
	return signals
}

// provideKubeconfig writes the file that was asked for, or a temporary one for the command.
// The path is empty if neither is needed.
func provideKubeconfig(o *options, creds *credentials, cluster *cluster) (path string, remove func(), err error) {
	if o.writeKubeconfig == "" && len(o.command) == 0 {
		return "", func() {}, nil
	}
	path = o.writeKubeconfig
	tempDir := "" // os.RemoveAll does nothing with an empty path.
	if path == "" {
		if tempDir, err = os.MkdirTemp("", "statusquo-proxy-"); err != nil {
			return "", nil, fmt.Errorf("cannot make a directory for the kubeconfig; name a file with --write-kubeconfig: %w", err)
		}
		path = filepath.Join(tempDir, "kubeconfig")
	}
	file, err := writeKubeconfig(path, creds.kubeconfig(cluster.namespace), cluster.files)
	if err != nil {
		_ = os.RemoveAll(tempDir)
		return "", nil, fmt.Errorf("cannot write the kubeconfig %s: %w", path, err)
	}
	return file.path, func() {
		file.remove()
		_ = os.RemoveAll(tempDir)
	}, nil
}

// newLogger also takes over the logs of client-go.
func newLogger(verbose bool) *slog.Logger {
	level := slog.LevelInfo
	if verbose {
		level-- // This is logr's V(1). client-go logs headers and bodies only from V(7).
	}
	handler := slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})
	klog.SetLogger(logr.FromSlogHandler(handler))
	return slog.New(handler)
}
