package dump

import (
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/kind"
)

// Kinds are the kinds to read.
type Kinds struct {
	All []*kind.Resource
	// Core are those that a core rule reads. A fault in a file of any other kind only makes that kind Partial.
	Core []*kind.Resource
}

// IsCore reports whether a core rule reads the kind.
func (k Kinds) IsCore(resource *kind.Resource) bool { return slices.Contains(k.Core, resource) }

// isEssential reports whether a file of the kind has to be readable. That is not so for a core kind that is
// a few objects in one namespace, such as some ConfigMaps, since its files are mostly about other objects.
func (k Kinds) isEssential(resource *kind.Resource) bool {
	return k.IsCore(resource) && resource.Only.Namespace == ""
}

func (k Kinds) where(keep func(*kind.Resource) bool) []*kind.Resource {
	var kinds []*kind.Resource
	for _, resource := range k.All {
		if keep(resource) {
			kinds = append(kinds, resource)
		}
	}
	return kinds
}

// declaredAs returns the declarations of a kind in any version of its group. An empty apiVersion matches any group.
func (k Kinds) declaredAs(apiVersion, name string) []*kind.Resource {
	group, _, grouped := strings.Cut(apiVersion, "/")
	if !grouped {
		group = ""
	}
	return k.where(func(resource *kind.Resource) bool {
		return resource.Kind == name && (resource.GVR.Group == group || apiVersion == "")
	})
}

// command returns an oc command that dumps the kinds. Since oc prints nothing if the cluster lacks any one API,
// it leaves out those that a cluster may lack. It also leaves out the kinds of which only a few objects are wanted.
func (k Kinds) command() string {
	var names []string
	flags := " -o yaml"
	for _, resource := range k.All {
		group := resource.GVR.Group
		builtIn := !strings.Contains(group, ".") || hasSuffix(group, ".k8s.io", ".openshift.io")
		onlyAFew := resource.Only.Namespace != ""
		if !builtIn || resource.Optional || onlyAFew || slices.Contains(names, resource.GVR.Resource) {
			continue
		}
		names = append(names, resource.GVR.Resource)
		if resource.Namespaced {
			flags = " -A -o yaml"
		}
	}
	return "oc get " + strings.Join(names, ",") + flags
}

// noun returns what messages call a kind's objects: "nodes", "MachineConfigPools" or "ConfigMap admin-acks".
func noun(resource *kind.Resource) string {
	ending, regular := strings.CutPrefix(resource.GVR.Resource, strings.ToLower(resource.Kind))
	oneWord := resource.Kind[1:] == strings.ToLower(resource.Kind[1:])
	switch {
	case resource.Only.Name != "":
		return resource.Kind + " " + resource.Only.Name
	case regular && !oneWord:
		return resource.Kind + ending
	default:
		return resource.GVR.Resource
	}
}
