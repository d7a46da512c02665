package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/statusquo/statusquo"
	"github.com/statusquo/statusquo/internal/adapter/transport"
	"github.com/statusquo/statusquo/statuswriter"
)

const usage = `Skip the needless writes of a Kubernetes controller in any language. The
controller gets a kubeconfig that points at this proxy, and needs no rebuild.

Usage:
  statusquo-proxy [flags] -- COMMAND [ARG ...]
  statusquo-proxy [flags] --write-kubeconfig FILE

Examples:
  # Change nothing, and report on exit what would have been skipped
  statusquo-proxy --observe -- ./my-operator --its-flags

  # Skip needless writes, and those that change only this field
  statusquo-proxy --ignore-path status.lastSyncTime -- python operator.py

  # Serve until SIGTERM, for example as a sidecar
  statusquo-proxy --write-kubeconfig proxied.yaml --metrics-address :9090

  # Let a storage migration rewrite every Widget
  statusquo-proxy --never-skip widgets.example.com -- ./my-operator

The proxy acts with its own credentials. It listens on 127.0.0.1 only, with TLS,
and lets in only the token in the kubeconfig that it writes. A body of over
%d MiB is passed on unread.

The exit status is the command's, or 2 after an error of the proxy's own.

Flags:
%s
Connection flags, as in kubectl:
%s`

type options struct {
	command         []string
	writeKubeconfig string
	port            uint16
	metricsAddress  string
	observe         bool
	verbose         bool
	neverSkip       resourceSet
	connection      connection
	// library holds the options for [statusquo.WrapConfig].
	library []statusquo.Option
}

// parseOptions prints the usage to out and returns [pflag.ErrHelp] on -h.
func parseOptions(args []string, out io.Writer) (*options, error) {
	var (
		o                                       options
		ignored, unordered, messages, neverSkip []string
		maxStoredMB                             uint16
	)
	own := pflag.NewFlagSet("", pflag.ContinueOnError)
	own.SortFlags = false
	own.StringVar(&o.writeKubeconfig, "write-kubeconfig", "", "write the controller's kubeconfig to this `file` once ready, and remove it on exit")
	own.BoolVar(&o.observe, "observe", false, "send every write untouched, and count those that would be skipped")
	own.StringSliceVar(&ignored, "ignore-path", nil, "a status field whose change alone is no reason to write, as a `path` such as status.nodes[*].lastSeen; may be repeated")
	own.StringSliceVar(&unordered, "unordered-path", nil, "the `path` of a status list whose order means nothing; may be repeated")
	own.StringSliceVar(&messages, "message-path", nil, "the `path` of a status field to compare as a message, without its noise; may be repeated")
	own.StringSliceVar(&neverSkip, "never-skip", nil, "send every write to this `resource` untouched: a plural such as configmaps or deployments.apps; may be repeated")
	own.StringVar(&o.metricsAddress, "metrics-address", "", "serve /metrics and /readyz at this `host:port`, without TLS or a token")
	own.Uint16Var(&o.port, "port", 0, "listen on this `port` of 127.0.0.1, not on any free one")
	own.Uint16Var(&maxStoredMB, "max-stored-mb", transport.DefaultMaxStoredBytes/1_000_000, "keep this many `megabytes` of objects to compare writes with; lists in transit may take half as much on top")
	own.BoolVarP(&o.verbose, "verbose", "v", false, "log why each write is sent or skipped, with the paths that differ")
	kubectl := o.connection.flags()

	flags := pflag.NewFlagSet("statusquo-proxy", pflag.ContinueOnError)
	flags.AddFlagSet(own)
	flags.AddFlagSet(kubectl)
	flags.SetOutput(io.Discard)
	flags.SetInterspersed(false)
	err := flags.Parse(args)
	o.command = flags.Args()
	switch {
	case errors.Is(err, pflag.ErrHelp):
		fmt.Fprintf(out, usage, transport.MaxBodyBytes>>20, own.FlagUsagesWrapped(80), kubectl.FlagUsagesWrapped(80))
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%w; see statusquo-proxy --help", err)
	case len(o.command) > 0 && flags.ArgsLenAtDash() != 0:
		return nil, fmt.Errorf("%q is not a flag; to run it as a command, put -- before it", o.command[0])
	case len(o.command) == 0 && o.writeKubeconfig == "":
		return nil, errors.New("give a command after --, or a file for --write-kubeconfig; see statusquo-proxy --help")
	case maxStoredMB == 0:
		return nil, errors.New("--max-stored-mb must be more than 0")
	}

	o.library = append(o.library, statusquo.MaxStoredBytes(int(maxStoredMB)*1_000_000))
	if o.observe {
		o.library = append(o.library, statusquo.ObserveOnly())
	}
	o.neverSkip, err = parseResources(neverSkip)
	return &o, cmp.Or(err,
		o.addPaths("--ignore-path", statuswriter.IgnorePaths, ignored),
		o.addPaths("--unordered-path", statuswriter.UnorderedPaths, unordered),
		o.addPaths("--message-path", statuswriter.MessagePaths, messages),
	)
}

// addPaths returns an error for a path at which the library's option panics. A program
// has its paths in its source, but here they are a user's input.
func (o *options) addPaths(flag string, option func(...string) statuswriter.Option, paths []string) (err error) {
	defer func() {
		if r := recover(); r != nil {
			_, cause, _ := strings.Cut(fmt.Sprint(r), ": ") // It starts with the option's name.
			err = fmt.Errorf("%s: %s", flag, cause)
		}
	}()
	o.library = append(o.library, statusquo.WithStatus(option(paths...)))
	return nil
}
