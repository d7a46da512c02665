package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // As kubectl has it.
	"k8s.io/klog/v2"

	"github.com/statusquo/statusquo/internal/diagnose"
)

// The exit statuses, as diff has them.
const (
	exitOK      = 0
	exitChurn   = 1
	exitTrouble = 2
)

// memoryLimit makes the collector work harder rather than let garbage double the heap.
const memoryLimit = 140 << 20

func main() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
	}
	// client-go logs errors that it also returns.
	klog.SetLogger(logr.Discard())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the process.
	os.Exit(run(ctx, os.Args[1:], stdio{os.Stdin, os.Stdout, os.Stderr}))
}

type stdio struct {
	in       io.Reader
	out, err io.Writer
}

// run returns the exit status. When ctx ends, it reports what it has.
func run(ctx context.Context, args []string, std stdio) int {
	command := find
	if len(args) > 0 && args[0] == "clean" {
		command, args = clean, args[1:]
	}
	err := command(ctx, args, std)
	if err == nil || errors.Is(err, pflag.ErrHelp) {
		return exitOK
	}
	fmt.Fprintln(std.err, "error:", diagnose.Escape(err.Error()))
	if errors.Is(err, errTooFast) {
		return exitChurn
	}
	return exitTrouble
}

// parse reads args into flags. On -h it prints usage and returns [pflag.ErrHelp].
func parse(flags *pflag.FlagSet, args []string, usage string, out io.Writer) error {
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	flags.Usage = func() {}
	err := flags.Parse(args)
	if errors.Is(err, pflag.ErrHelp) {
		fmt.Fprint(out, usage, "\nFlags:\n", flags.FlagUsagesWrapped(80))
	} else if err != nil {
		return fmt.Errorf("%w; see %s --help", err, flags.Name())
	}
	return err
}

// version returns the module version that go install, or go build, recorded.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// untilDone runs read, but gives up on it when ctx ends: a read from a pipe or
// a terminal cannot be interrupted.
func untilDone(ctx context.Context, read func() error) error {
	done := make(chan error, 1)
	go func() { done <- read() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return nil
	}
}
