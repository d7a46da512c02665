// Command demo runs the provider's Bucket controller against an S3 endpoint that
// denies access: as is, with Crossplane's event filter, and with statusquo. It then
// does the same for loops in which nothing fails. The scenarios are in scenario.go.
// Last comes a client-go handler with no retry of its own, which is in handler.go.
// Everything runs in this process, on loopback.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

func main() {
	log.SetLogger(logr.Discard())
	// Signals stay caught until exit, so a second Ctrl-C cannot cut the clean-up short.
	// SIGPIPE is what "make demo | head" sends.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)

	err := demo{
		out:       os.Stdout,
		failures:  timing{warmUp: 3 * time.Second, window: 20 * time.Second},
		busyLoops: timing{warmUp: 5 * time.Second, window: 10 * time.Second},
		outage:    10 * time.Second,
	}.play(ctx)
	switch {
	case ctx.Err() != nil:
		fmt.Println("\nInterrupted. The servers are stopped and their files removed.")
	case err != nil:
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}
