package fleet

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Dump returns the member that a file, folder or archive holds.
func Dump(path string) Member { return Member{Source: path} }

// Kubeconfig is the live clusters that the user can reach.
type Kubeconfig struct {
	Config *clientcmdapi.Config
	// Connect returns the way to the cluster of one of its contexts.
	Connect func(context string) (*rest.Config, error)
}

// Context returns the member that a context leads to.
func (k Kubeconfig) Context(name string) Member {
	return Member{Source: name, logins: []login{k.login(name)}}
}

// All returns each server once. Since oc makes a context for every project and user, most have several.
// The current context is tried first, and then one for each other user.
func (k Kubeconfig) All() []Member {
	names := slices.Sorted(maps.Keys(k.Config.Contexts))
	if i := slices.Index(names, k.Config.CurrentContext); i > 0 {
		names = slices.Insert(slices.Delete(names, i, i+1), 0, k.Config.CurrentContext)
	}
	var members []Member
	memberOf, seen := map[string]int{}, map[[2]string]bool{}
	for _, name := range names {
		context := k.Config.Contexts[name]
		server := context.Cluster
		if cluster := k.Config.Clusters[server]; cluster != nil {
			server = cluster.Server
		}
		i, found := memberOf[server]
		if !found {
			i, memberOf[server], members = len(members), len(members), append(members, Member{Source: name, discovered: true})
		}
		if key := [2]string{server, context.AuthInfo}; !seen[key] {
			seen[key], members[i].logins = true, append(members[i].logins, k.login(name))
		}
	}
	return members
}

func (k Kubeconfig) login(name string) login {
	return login{name, func() (*rest.Config, error) {
		switch context := k.Config.Contexts[name]; {
		case context == nil:
			return nil, fmt.Errorf("the kubeconfig has no context %q; 'oc config get-contexts' lists them", name)
		case k.Config.Clusters[context.Cluster] == nil:
			return nil, fmt.Errorf("context %q names the cluster %q, which the kubeconfig lacks", name, context.Cluster)
		default:
			return k.Connect(name)
		}
	}}
}
