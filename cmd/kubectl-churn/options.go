package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

const findUsage = `Find objects that change over and over, and name the field, the writer and
the fix. It only reads.

Usage:
  kubectl churn [KIND[/NAME] ...] [flags]
  kubectl churn -f FILE [flags]
  kubectl churn clean [--explain] [-f FILE]

Examples:
  # Watch every kind but Events, in every namespace, for 30 seconds
  kubectl churn -A

  # Fail a CI job if a Deployment or ConfigMap changes over 10 times a minute
  kubectl churn deploy,cm -n shop --for 1m --fail-above 10

  # Record here, read anywhere
  kubectl get buckets -w -o json --show-managed-fields > buckets.json
  kubectl churn -f buckets.json

The exit status is 1 if --fail-above is exceeded, and 2 after an error.
`

type options struct {
	// kinds are as typed: a kind, or a kind, a slash and a name.
	kinds               []string
	kubeconfig, context string
	namespace           string
	allNamespaces       bool
	selector            string
	// duration is 0 for a recording that is to be read to its end.
	duration time.Duration
	filename string
	json     bool
	// failAbove is nil if no rate fails.
	failAbove *float64
}

func parseOptions(args []string, out io.Writer) (*options, error) {
	var (
		o         options
		output    string
		failAbove float64
	)
	flags := pflag.NewFlagSet("kubectl churn", pflag.ContinueOnError)
	flags.DurationVar(&o.duration, "for", 30*time.Second, "how long to watch")
	flags.StringVarP(&o.namespace, "namespace", "n", "", "watch this namespace, not the context's")
	flags.BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "watch every namespace")
	flags.StringVarP(&o.selector, "selector", "l", "", "watch only objects with these labels")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "the kubeconfig `file` to use")
	flags.StringVar(&o.context, "context", "", "the kubeconfig context to use")
	flags.StringVarP(&o.filename, "filename", "f", "", "read a recording from this `file`; - is stdin")
	flags.StringVarP(&output, "output", "o", "text", "the report's `format`: text or json")
	flags.Float64Var(&failAbove, "fail-above", 0, "exit with 1 if an object churns at more than this `rate`, in changes a minute")
	if err := parse(flags, args, findUsage, out); err != nil {
		return nil, err
	}

	for _, arg := range flags.Args() {
		o.kinds = append(o.kinds, strings.FieldsFunc(arg, func(r rune) bool { return r == ',' })...)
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
	if flags.Changed("filename") {
		if !flags.Changed("for") {
			o.duration = 0
		}
		return &o, o.checkForRecording(flags)
	}
	return &o, o.checkForCluster()
}

func (o *options) checkForRecording(flags *pflag.FlagSet) error {
	if o.filename == "" {
		return errors.New("--filename needs a file, or - for standard input")
	}
	if len(o.kinds) > 0 {
		return fmt.Errorf("-f reads one whole recording, so %q does not go with it", o.kinds[0])
	}
	for _, name := range []string{"namespace", "all-namespaces", "selector", "kubeconfig", "context"} {
		if flags.Changed(name) {
			return fmt.Errorf("--%s is for a cluster, and does not go with -f", name)
		}
	}
	return nil
}

func (o *options) checkForCluster() error {
	if o.namespace != "" && len(validation.IsDNS1123Label(o.namespace)) > 0 {
		return fmt.Errorf("--namespace: %q is not the name of a namespace", o.namespace)
	}
	if _, err := labels.Parse(o.selector); err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	for _, arg := range o.kinds {
		if kind, name, named := strings.Cut(arg, "/"); named && (kind == "" || name == "" || strings.Contains(name, "/")) {
			return fmt.Errorf("%q is neither KIND nor KIND/NAME; to read a file, use -f", arg)
		}
	}
	return nil
}
