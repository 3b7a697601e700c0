package fleet

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Member is one cluster to check.
type Member struct {
	// Source is the path of its dump, or the name of its context.
	Source string

	// connect is nil for a dump.
	connect func() (*rest.Config, error)
	// server is set only for a member that was found in the kubeconfig, and not named by the user.
	server string
}

func (m Member) isDump() bool { return m.connect == nil }

func (m Member) isDiscovered() bool { return m.server != "" }

func (m Member) isSameAs(other Member) bool {
	return m.Source == other.Source && m.isDump() == other.isDump()
}

// Dump returns the member that a file, folder or archive holds.
func Dump(path string) Member { return Member{Source: path} }

// Kubeconfig is the live clusters that the user can reach.
type Kubeconfig struct {
	Config *clientcmdapi.Config
	// Connect returns the client configuration for one of the contexts.
	Connect func(context string) (*rest.Config, error)
}

// Context returns the member that a context leads to.
func (k Kubeconfig) Context(name string) Member {
	connect := func() (*rest.Config, error) {
		context := k.Config.Contexts[name]
		switch {
		case context == nil:
			return nil, fmt.Errorf("the kubeconfig has no context %q. To list the contexts, run 'oc config get-contexts'", name)
		case k.Config.Clusters[context.Cluster] == nil:
			return nil, fmt.Errorf("context %q names the cluster %q, which is not in the kubeconfig", name, context.Cluster)
		default:
			return k.Connect(name)
		}
	}
	return Member{Source: name, connect: connect}
}

// All returns one member for each server and user, and not for each context, because oc creates a context for every project.
// Every user is tried, because behind a proxy the user may be the only difference between two clusters.
func (k Kubeconfig) All() []Member {
	var members []Member
	type login struct{ server, user string }
	seen := map[login]bool{}
	for _, name := range slices.Sorted(maps.Keys(k.Config.Contexts)) {
		context := k.Config.Contexts[name]
		member := k.Context(name)
		member.server = "missing " + context.Cluster
		if cluster := k.Config.Clusters[context.Cluster]; cluster != nil {
			member.server = cluster.Server + " " + cluster.TLSServerName + " " + cluster.ProxyURL
		}
		key := login{server: member.server, user: context.AuthInfo}
		if !seen[key] {
			seen[key] = true
			members = append(members, member)
		}
	}
	return members
}
