package main

import (
	"errors"

	"github.com/upgrade-guard/upgrade-guard/webhook/version"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/report"
)

func newKubeconfigFlag(command *cobra.Command) *clientcmd.ClientConfigLoadingRules {
	loading := clientcmd.NewDefaultClientConfigLoadingRules()
	command.Flags().StringVar(&loading.ExplicitPath, "kubeconfig", "", "Path to the kubeconfig file to use")
	return loading
}

// connection holds the flags that say how to reach one live cluster. They are the same as the flags of oc.
type connection struct {
	loading   *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

func newConnection(command *cobra.Command) *connection {
	c := &connection{loading: newKubeconfigFlag(command)}
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace.LongName = "" // An empty name leaves out the flag --namespace, which only check uses.
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&c.overrides, command.Flags(), names)
	return c
}

func (c *connection) connect() (*rest.Config, error) { return restConfig(c.loading, &c.overrides) }

// printed returns the flags that the commands in a report repeat.
func (c *connection) printed() report.Connection {
	return report.Connection{
		Kubeconfig: c.loading.ExplicitPath,
		Context:    c.overrides.CurrentContext,
		Cluster:    c.overrides.Context.Cluster,
		Server:     c.overrides.ClusterInfo.Server,
	}
}

func restConfig(loading clientcmd.ClientConfigLoader, overrides *clientcmd.ConfigOverrides) (*rest.Config, error) {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loading, overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: log in with oc, set KUBECONFIG, or pass --kubeconfig")
	}
	if err != nil {
		return nil, err
	}
	// Messages name the server. Its password is hidden only if the address has a scheme, so add the default one.
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil { // The error quotes the address.
		return nil, errors.New("the address of the API server must be a URL or HOST:PORT. Check --server and the kubeconfig")
	}
	config.Host = server.String()
	return withUserAgent(config, nil)
}

func withUserAgent(config *rest.Config, err error) (*rest.Config, error) {
	if err != nil {
		return nil, err
	}
	config.UserAgent = "upgrade-guard/" + version.Release
	return config, nil
}
