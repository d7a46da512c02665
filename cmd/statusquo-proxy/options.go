package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/statusquo/statusquo/clientgo"
	"github.com/statusquo/statusquo/dependent"
	"github.com/statusquo/statusquo/internal/adapter/transport"
	"github.com/statusquo/statusquo/internal/fieldpath"
	"github.com/statusquo/statusquo/statuswriter"
)

const usage = `Skip the needless writes of a Kubernetes controller in any language. The
controller gets credentials that lead to this proxy, and needs no rebuild.

Usage:
  statusquo-proxy [flags] -- COMMAND [ARG ...]
  statusquo-proxy [flags] --credentials-dir DIR --port PORT
  statusquo-proxy [flags] --write-kubeconfig FILE

Examples:
  # Change nothing, and report on exit what would have been skipped
  statusquo-proxy --observe -- ./my-operator --its-flags

  # Skip needless writes, also to objects that the controller does not watch
  statusquo-proxy --trust-for 5m -- python operator.py

  # Serve until SIGTERM, as a sidecar whose controller survives its restart
  statusquo-proxy --credentials-dir /var/run/statusquo/serviceaccount --port 9468

  # Let a storage migration rewrite every Widget
  statusquo-proxy --never-skip widgets.example.com -- ./my-operator

The proxy acts with its own credentials. It listens on 127.0.0.1 only, with TLS,
and lets in only the token that it writes. A body of over %d MiB is passed on
unread.

The exit status is the command's, or 2 after an error of the proxy's own.

Flags:
%s
Connection flags, as in kubectl:
%s`

type options struct {
	command         []string
	writeKubeconfig string
	credentialsDir  credentialsDir
	port            uint16
	metricsAddress  string
	observe         bool
	verbose         bool
	ignored         pathList
	unordered       pathList
	messages        pathList
	trustFor        time.Duration
	maxStoredMB     uint16
	neverSkip       resourceSet
	connection      connection
	// library holds the options for the library's transport.
	library []clientgo.Option
}

func (o *options) flags(neverSkip *[]string) *pflag.FlagSet {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.SortFlags = false
	f.BoolVar(&o.observe, "observe", false, "send every write untouched, and count those that would be skipped")
	f.Var(&o.ignored, "ignore-path", "a status field whose change alone may be stored late, as a `path` such as status.nodes[*].lastSeen; may be repeated")
	f.Var(&o.unordered, "unordered-path", "the `path` of a status list whose order means nothing; may be repeated")
	f.Var(&o.messages, "message-path", "the `path` of a status field to compare as a message, without its noise; may be repeated")
	f.DurationVar(&o.trustFor, "trust-for", 0, "skip a repeated write to an object that the controller does not watch, for this `duration` after the last that was sent; changes by others go unrepaired for that long")
	f.StringSliceVar(neverSkip, "never-skip", nil, "send every write to this `resource` untouched: a plural such as configmaps or deployments.apps; may be repeated")
	f.StringVar(&o.credentialsDir.path, "credentials-dir", "", "write token, ca.crt and namespace to this `DIR`, as a service account has them, and keep them and the port across restarts; the private key goes to DIR.key")
	f.BoolVar(&o.credentialsDir.isShared, "share-credentials", false, "let every user read the files in --credentials-dir, for a Pod whose containers run as different users")
	f.StringVar(&o.writeKubeconfig, "write-kubeconfig", "", "write the controller's kubeconfig to this `file` once ready, and remove it on exit")
	f.Uint16Var(&o.port, "port", 0, "listen on this `port` of 127.0.0.1, not on any free one")
	f.StringVar(&o.metricsAddress, "metrics-address", "", "serve /metrics and /readyz at this `host:port`, without TLS or a token")
	f.Uint16Var(&o.maxStoredMB, "max-stored-mb", transport.DefaultMaxStoredBytes/1_000_000, "keep this many `megabytes` of objects to compare writes with")
	f.BoolVarP(&o.verbose, "verbose", "v", false, "log why each write is sent or skipped, with the paths that differ")
	return f
}

// parseOptions prints the usage to out and returns [pflag.ErrHelp] on -h.
func parseOptions(args []string, out io.Writer) (*options, error) {
	o := &options{}
	var neverSkip []string
	own := o.flags(&neverSkip)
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
	}
	if err := o.validate(); err != nil {
		return nil, err
	}
	if o.credentialsDir.path != "" {
		if o.credentialsDir.path, err = filepath.Abs(o.credentialsDir.path); err != nil {
			return nil, fmt.Errorf("--credentials-dir: %w", err)
		}
	}
	if o.neverSkip, err = parseResources(neverSkip); err != nil {
		return nil, err
	}
	return o, o.buildLibraryOptions()
}

func (o *options) validate() error {
	hasCredentialsDir := o.credentialsDir.path != ""
	switch {
	case len(o.command) == 0 && o.writeKubeconfig == "" && !hasCredentialsDir:
		return errors.New("give a command after --, or a file for --write-kubeconfig, or --credentials-dir; see statusquo-proxy --help")
	case o.credentialsDir.isShared && !hasCredentialsDir:
		return errors.New("--share-credentials needs --credentials-dir")
	case o.maxStoredMB == 0:
		return errors.New("--max-stored-mb must be more than 0")
	case o.trustFor < 0:
		return errors.New("--trust-for must not be negative")
	default:
		return nil
	}
}

func (o *options) buildLibraryOptions() error {
	o.library = append(o.library,
		clientgo.MaxStoredBytes(int(o.maxStoredMB)*1_000_000),
		clientgo.WithDependents(dependent.TrustFor(o.trustFor)),
	)
	if o.observe {
		o.library = append(o.library, clientgo.ObserveOnly())
	}
	return cmp.Or(
		o.addPaths("--ignore-path", statuswriter.IgnorePaths, o.ignored),
		o.addPaths("--unordered-path", statuswriter.UnorderedPaths, o.unordered),
		o.addPaths("--message-path", statuswriter.MessagePaths, o.messages),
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
	o.library = append(o.library, clientgo.WithStatus(option(paths...)))
	return nil
}

// A pathList is a flag whose value is one path, or several with commas between them.
// pflag's own lists are CSV, which cannot hold the quotes of a path as the report prints it.
type pathList []string

func (l *pathList) Set(value string) error {
	if _, err := fieldpath.Parse(value); err == nil {
		*l = append(*l, value)
	} else if value != "" {
		*l = append(*l, strings.Split(value, ",")...)
	}
	return nil
}

func (l *pathList) String() string { return strings.Join(*l, ",") }

func (*pathList) Type() string { return "path" }

// patterns leaves out a path that is not valid, for which [options.addPaths] has an error.
func (l *pathList) patterns() (patterns fieldpath.Patterns) {
	for _, text := range *l {
		if path, err := fieldpath.Parse(text); err == nil {
			patterns = append(patterns, path)
		}
	}
	return patterns
}
