package dump

import (
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

// Kinds are the kinds to read.
type Kinds struct {
	All []*cluster.Resource
	// Core are those that a core rule reads. A fault in a file of any other kind only makes that kind Partial.
	Core []*cluster.Resource
}

// InReadingOrder returns all kinds, each after the kinds that it is scoped by.
func (k Kinds) InReadingOrder() []*cluster.Resource {
	var ordered []*cluster.Resource
	var add func([]*cluster.Resource)
	add = func(kinds []*cluster.Resource) {
		for _, kind := range kinds {
			add(kind.ScopedBy)
			if !slices.Contains(ordered, kind) {
				ordered = append(ordered, kind)
			}
		}
	}
	add(k.All)
	return ordered
}

// IsCore reports whether a core rule reads the kind.
func (k Kinds) IsCore(kind *cluster.Resource) bool { return slices.Contains(k.Core, kind) }

// isEssential reports whether a file of the kind has to be readable. That is not so for a core kind that is
// a few objects in one namespace, such as some ConfigMaps, since its files are mostly about other objects.
func (k Kinds) isEssential(kind *cluster.Resource) bool {
	return k.IsCore(kind) && kind.Only.Namespace == ""
}

func (k Kinds) where(keep func(*cluster.Resource) bool) []*cluster.Resource {
	var kinds []*cluster.Resource
	for _, kind := range k.All {
		if keep(kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// declaredAs returns the declarations of a kind in any version of its group. An empty apiVersion matches any group.
func (k Kinds) declaredAs(apiVersion, name string) []*cluster.Resource {
	group, _, grouped := strings.Cut(apiVersion, "/")
	if !grouped {
		group = ""
	}
	return k.where(func(kind *cluster.Resource) bool {
		return kind.Kind == name && (kind.GVR.Group == group || apiVersion == "")
	})
}

// command returns an oc command that dumps the kinds. Since oc prints nothing if the cluster lacks any one API,
// it leaves out those that a cluster may lack. It also leaves out the kinds of which only a few objects are wanted.
func (k Kinds) command() string {
	var resources []string
	flags := " -o yaml"
	for _, kind := range k.All {
		group := kind.GVR.Group
		builtIn := !strings.Contains(group, ".") || hasSuffix(group, ".k8s.io", ".openshift.io")
		if !builtIn || kind.Optional || kind.Only.Namespace != "" || slices.Contains(resources, kind.GVR.Resource) {
			continue
		}
		if resources = append(resources, kind.GVR.Resource); kind.Namespaced {
			flags = " -A -o yaml"
		}
	}
	return "oc get " + strings.Join(resources, ",") + flags
}

// noun returns what messages call a kind's objects: "nodes", "MachineConfigPools" or "ConfigMap admin-acks".
func noun(kind *cluster.Resource) string {
	ending, regular := strings.CutPrefix(kind.GVR.Resource, strings.ToLower(kind.Kind))
	oneWord := kind.Kind[1:] == strings.ToLower(kind.Kind[1:])
	switch {
	case kind.Only.Name != "":
		return kind.Kind + " " + kind.Only.Name
	case regular && !oneWord:
		return kind.Kind + ending
	default:
		return kind.GVR.Resource
	}
}
