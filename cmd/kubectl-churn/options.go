package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"
)

const findUsage = `Find objects that change over and over, and name the field, the writer and
the fix. In an audit log, also find requests that change nothing.
It only reads.

Usage:
  kubectl churn [KIND[/NAME] ...] [flags]
  kubectl churn -f FILE ... [flags]
  kubectl churn clean [--explain] [-f FILE]

Examples:
  # Watch every kind but Events, in every namespace, for 30 seconds
  kubectl churn -A

  # Fail a CI job if a Deployment or ConfigMap changes over 10 times a minute
  kubectl churn deploy,cm -n shop --for 1m --fail-above 10

  # Rank the writers in the API server's audit logs, gzipped or not
  kubectl churn -f audit*.log*

  # Record here, read anywhere
  kubectl get buckets -w -o json --show-managed-fields > buckets.json
  kubectl churn -f buckets.json

The exit status is 1 if --fail-above is exceeded, and 2 after an error.
`

type options struct {
	// kinds are as typed: a kind, or a kind, a slash and a name.
	kinds      []string
	kubeconfig string
	// overrides hold kubectl's connection flags, and the namespace.
	overrides     clientcmd.ConfigOverrides
	allNamespaces bool
	selector      string
	// duration is 0 for files that are to be read to their end.
	duration  time.Duration
	filenames []string
	json      bool
	version   bool
	// failAbove is nil if no rate fails.
	failAbove *float64
}

func (o *options) namespace() string { return o.overrides.Context.Namespace }

// clusterFlags returns the flags that say which cluster to watch, and what in it.
func (o *options) clusterFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("cluster", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "watch every namespace")
	flags.StringVarP(&o.selector, "selector", "l", "", "watch only objects with these labels")
	flags.StringVar(&o.kubeconfig, clientcmd.RecommendedConfigPathFlag, "", "the kubeconfig `file` to use")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	names.Timeout.Description = "how long to wait for a request other than a watch, such as 5s; 0 is 20s"
	clientcmd.BindOverrideFlags(&o.overrides, flags, names)
	return flags
}

func parseOptions(args []string, out io.Writer) (*options, error) {
	var (
		o         options
		output    string
		failAbove float64
	)
	flags := pflag.NewFlagSet("kubectl churn", pflag.ContinueOnError)
	flags.DurationVar(&o.duration, "for", 30*time.Second, "how long to watch")
	flags.StringArrayVarP(&o.filenames, "filename", "f", nil, "read an audit log or a recording from this `file`; - is stdin")
	flags.StringVarP(&output, "output", "o", "text", "the report's `format`: text or json")
	flags.Float64Var(&failAbove, "fail-above", 0, "exit with 1 if an object churns at more than this `rate` a minute")
	flags.BoolVar(&o.version, "version", false, "print the version")
	clusterFlags := o.clusterFlags()
	flags.AddFlagSet(clusterFlags)
	if err := parse(flags, args, findUsage, out); err != nil {
		return nil, err
	}

	if o.json = output == "json"; !o.json && output != "text" {
		return nil, fmt.Errorf("--output must be text or json, not %q", output)
	}
	if o.duration <= 0 {
		return nil, fmt.Errorf("--for must be more than 0, not %s", o.duration)
	}
	if flags.Changed("fail-above") {
		if failAbove < 0 || math.IsNaN(failAbove) {
			return nil, fmt.Errorf("--fail-above must be 0 or more, not %g", failAbove)
		}
		o.failAbove = &failAbove
	}
	if !flags.Changed("filename") {
		for _, arg := range flags.Args() {
			o.kinds = append(o.kinds, strings.FieldsFunc(arg, func(r rune) bool { return r == ',' })...)
		}
		return &o, o.checkForCluster()
	}
	if !flags.Changed("for") {
		o.duration = 0
	}
	// A shell expands -f audit*.log to one value and further arguments.
	o.filenames = append(o.filenames, flags.Args()...)
	return &o, o.checkForFiles(flags.Args(), clusterFlags)
}

func (o *options) checkForFiles(args []string, clusterFlags *pflag.FlagSet) (err error) {
	if slices.Contains(o.filenames, "") {
		return errors.New("--filename needs a file, or - for standard input")
	}
	if i := slices.Index(o.filenames, "-"); i >= 0 && slices.Contains(o.filenames[i+1:], "-") {
		return errors.New("standard input can be read only once")
	}
	for _, arg := range args {
		if _, err := os.Stat(arg); arg != "-" && errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("-f reads whole files, so %q does not go with it: there is no such file", arg)
		}
	}
	clusterFlags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			err = fmt.Errorf("--%s is for a cluster, and does not go with -f", flag.Name)
		}
	})
	return err
}

func (o *options) checkForCluster() error {
	if o.namespace() != "" && len(validation.IsDNS1123Label(o.namespace())) > 0 {
		return fmt.Errorf("--namespace: %q is not the name of a namespace", o.namespace())
	}
	if _, err := labels.Parse(o.selector); err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	if _, err := clientcmd.ParseTimeout(o.overrides.Timeout); err != nil {
		return fmt.Errorf("--request-timeout: %w", err)
	}
	for _, arg := range o.kinds {
		kind, name, named := strings.Cut(arg, "/")
		isKindAndName := kind != "" && name != "" && !strings.Contains(name, "/")
		if named && !isKindAndName {
			return fmt.Errorf("%q is neither KIND nor KIND/NAME; to read a file, use -f", arg)
		}
	}
	return nil
}
