package main

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // As kubectl has it.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// A connection holds kubectl's connection flags.
type connection struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

func (c *connection) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "Path to the proxy's own kubeconfig. The default is $KUBECONFIG, then ~/.kube/config, then the Pod's service account")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	names.ContextOverrideFlags.Namespace.Description = "The default namespace in the kubeconfig that the proxy writes"
	names.Timeout.Description = "How long to wait for a request that is not a watch or another stream, such as 30s. Zero means no limit"
	clientcmd.BindOverrideFlags(&c.overrides, flags, names)
	return flags
}

// A cluster is where the proxy sends requests.
type cluster struct {
	config    *rest.Config
	namespace string
	// files are the kubeconfigs that config may have come from.
	files []string
}

func (c *connection) load() (*cluster, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &c.overrides)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: give --kubeconfig, set KUBECONFIG, or run in a Pod with a service account")
	} else if err != nil {
		return nil, fmt.Errorf("cannot load the proxy's own kubeconfig: %w", err)
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, fmt.Errorf("cannot tell the default namespace: %w", err)
	}

	// With a Pod's service account, client-go ignores these flags. To ignore --as would
	// give the controller more rights than were meant for it.
	if as := c.overrides.AuthInfo; !impersonates(config) {
		config.Impersonate = rest.ImpersonationConfig{UserName: as.Impersonate, UID: as.ImpersonateUID, Groups: as.ImpersonateGroups}
	}
	if config.Timeout, err = clientcmd.ParseTimeout(c.overrides.Timeout); err != nil {
		return nil, fmt.Errorf("--request-timeout: %w", err)
	}
	return &cluster{config: config, namespace: namespace, files: rules.GetLoadingPrecedence()}, nil
}

func impersonates(config *rest.Config) bool {
	as := config.Impersonate
	return as.UserName != "" || as.UID != "" || len(as.Groups) > 0 || len(as.Extra) > 0
}
