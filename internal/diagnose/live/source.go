// Package live reads the versions of objects from a running cluster. It only
// lists and watches.
package live

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"github.com/statusquo/statusquo/internal/diagnose"
)

// defaultTimeout is for a config that has none.
const defaultTimeout = 20 * time.Second

// A Cluster is a connection to an API server.
type Cluster struct {
	// Discovery is for [Discover] and [Find].
	Discovery discovery.DiscoveryInterface

	full     dynamic.Interface
	metadata metadata.Interface
	// timeout bounds each request, and the wait for a watch to begin.
	timeout time.Duration
}

// Connect returns a Cluster. It sends no request yet.
func Connect(config *rest.Config) (*Cluster, error) {
	c := &Cluster{timeout: cmp.Or(config.Timeout, defaultTimeout)}
	config = rest.CopyConfig(config)
	// There are two requests for each kind, and a cluster may have a thousand kinds.
	config.QPS, config.RateLimiter = -1, nil
	// A timeout would cut each watch, and a kind's deprecation is not news here.
	config.Timeout, config.WarningHandler, config.WarningHandlerWithContext = 0, nil, rest.NoWarnings{}

	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	withTimeout := *httpClient
	withTimeout.Timeout = c.timeout
	if c.Discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, &withTimeout); err != nil {
		return nil, err
	}
	if c.full, err = dynamic.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	if c.metadata, err = metadata.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	return c, nil
}

// A Target is some objects of one kind. Its zero fields select everything.
type Target struct {
	Resource
	Namespace, Name, LabelSelector string
}

func (t Target) namespace() string {
	if t.Namespaced {
		return t.Namespace
	}
	return ""
}

func (t Target) listOptions() metav1.ListOptions {
	options := metav1.ListOptions{LabelSelector: t.LabelSelector}
	if t.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", t.Name).String()
	}
	return options
}

// List passes each of the target's objects, in full, to observe. It returns
// the resourceVersion to watch from.
func (c *Cluster) List(ctx context.Context, target Target, observe func(diagnose.Version)) (string, error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		ctx, cancel := context.WithTimeout(ctx, c.timeout)
		defer cancel()
		return c.full.Resource(target.GroupVersionResource).Namespace(target.namespace()).List(ctx, options)
	})
	list, _, err := pages.List(ctx, target.listOptions())
	if err != nil {
		return "", err
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		v, err := versionOf(target, watch.Event{Type: watch.Added, Object: item})
		if err == nil {
			observe(v)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return meta.NewAccessor().ResourceVersion(list)
}

// peek returns the resourceVersion to watch from, and whether the target has
// any object, at the cost of one object's metadata.
func (c *Cluster) peek(ctx context.Context, target Target) (resourceVersion string, populated bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	options := target.listOptions()
	options.Limit = 1
	list, err := c.metadata.Resource(target.GroupVersionResource).Namespace(target.namespace()).List(ctx, options)
	if err != nil {
		return "", false, err
	}
	return list.ResourceVersion, len(list.Items) > 0 || list.Continue != "", nil
}

// watch opens a watch that lasts until ctx ends, or its Stop is called.
func (c *Cluster) watch(ctx context.Context, target Target, from string, inFull bool) (watch.Interface, error) {
	options := target.listOptions()
	options.ResourceVersion, options.AllowWatchBookmarks = from, true
	open := c.metadata.Resource(target.GroupVersionResource).Namespace(target.namespace()).Watch
	if inFull {
		open = c.full.Resource(target.GroupVersionResource).Namespace(target.namespace()).Watch
	}
	// A proxy that buffers responses never lets a watch begin.
	ctx, cancel := context.WithCancel(ctx)
	timer := time.AfterFunc(c.timeout, cancel)
	watcher, err := open(ctx, options)
	if !timer.Stop() {
		err = fmt.Errorf("the watch did not begin within %s", c.timeout)
	}
	if err != nil {
		cancel()
		return nil, err
	}
	return cancellingWatch{watcher, cancel}, nil
}

type cancellingWatch struct {
	watch.Interface
	cancel context.CancelFunc
}

func (w cancellingWatch) Stop() {
	w.Interface.Stop()
	w.cancel()
}

func versionOf(target Target, event watch.Event) (diagnose.Version, error) {
	v := diagnose.Version{Kind: target.GroupKind(), Modified: event.Type == watch.Modified, Deleted: event.Type == watch.Deleted}
	var err error
	switch object := event.Object.(type) {
	case *unstructured.Unstructured:
		v.Object = object.Object
	case *metav1.PartialObjectMetadata:
		v.MetadataOnly = true
		v.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	default:
		err = fmt.Errorf("the watch sent a %T", object)
	}
	return v, err
}
