package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/statusquo/statusquo/internal/diagnose/live"
)

// A plan is what to watch, and where.
type plan struct {
	cluster *live.Cluster
	// namespace is "" for all of them.
	namespace string
	targets   []live.Target
}

var errInterrupted = errors.New("interrupted before anything was watched")

func makePlan(ctx context.Context, o *options, warnings *warnings) (*plan, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.kubeconfig
	rules.MigrationRules = nil // They would write a file.
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &o.overrides)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no kubeconfig names a cluster; set KUBECONFIG, --kubeconfig or --server, or read a file with -f")
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}

	p := &plan{}
	if !o.allNamespaces {
		if p.namespace, _, err = loader.Namespace(); err != nil {
			return nil, fmt.Errorf("kubeconfig: %w", err)
		}
	}
	if p.cluster, err = live.Connect(config); err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	var catalog *live.Catalog
	err = untilDone(ctx, func() (err error) {
		catalog, err = live.Discover(p.cluster.Discovery, warnings.add)
		return err
	})
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	if err != nil {
		return nil, explainFailure(config.Host, err)
	}
	return p, p.choose(catalog, o, warnings)
}

func explainFailure(host string, err error) error {
	var transport *url.Error
	switch {
	case errors.As(err, &transport):
		return fmt.Errorf("cannot reach the cluster at %s: %w", host, transport.Err)
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("the cluster at %s does not accept your credentials", host)
	default:
		return fmt.Errorf("cannot ask %s for its kinds: %w", host, err)
	}
}

func (p *plan) choose(catalog *live.Catalog, o *options, warnings *warnings) error {
	add := func(resource live.Resource, name string) {
		// Two watches of one object would interleave its versions.
		covers := func(t live.Target) bool {
			return t.GroupKind() == resource.GroupKind() && (t.Name == "" || t.Name == name)
		}
		if !slices.ContainsFunc(p.targets, covers) {
			p.targets = slices.DeleteFunc(p.targets, func(t live.Target) bool { return name == "" && t.GroupKind() == resource.GroupKind() })
			p.targets = append(p.targets, live.Target{Resource: resource, Namespace: p.namespace, Name: name, LabelSelector: o.selector})
		}
	}
	for i, arg := range o.kinds {
		kind, name, _ := strings.Cut(arg, "/")
		resolve := catalog.Resolve
		if name != "" {
			resolve = catalog.ResolveKind
		}
		resources, err := resolve(kind)
		if err != nil && i > 0 && name == "" {
			return fmt.Errorf("%w (for one object, write KIND/NAME)", err)
		}
		if err != nil {
			return err
		}
		for _, resource := range resources {
			add(resource, name)
		}
	}
	if len(o.kinds) > 0 {
		return nil
	}
	for _, resource := range catalog.All() {
		if resource.Namespaced || o.namespace() == "" || o.allNamespaces {
			add(resource, "")
		}
	}
	if len(catalog.Unavailable) > 0 {
		warnings.add("Skipped, as these APIs did not answer: " + strings.Join(catalog.Unavailable, ", ") + ".")
	}
	if len(p.targets) == 0 {
		return errors.New("the server lists no kind that can be watched")
	}
	return nil
}
