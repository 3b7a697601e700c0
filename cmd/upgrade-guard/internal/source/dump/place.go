package dump

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// place is what a file's path says about it. It lets most of a must-gather go unopened.
type place struct {
	// wanted is set if the file may hold objects that are read.
	wanted bool
	// kinds are those that the path names.
	kinds []*kind.Resource
	// mustGather and insights are set if the path follows that layout. inLayout is then the part of it that does.
	mustGather, insights bool
	inLayout             string
	// namespace is set for a file in a must-gather's folder of that namespace.
	namespace string
}

func (p place) gathered() bool { return p.mustGather || p.insights }

// comparablePath writes a path in lower case, with slashes, and with one of those in front.
func comparablePath(file string) string {
	return "/" + strings.ToLower(strings.ReplaceAll(file, `\`, "/"))
}

func (k Kinds) placeOf(file string) place {
	file = comparablePath(file)
	stem := strings.TrimSuffix(file, path.Ext(file))
	p, found := k.placeInMustGather(stem)
	if found && !isStructured(file) {
		return place{}
	}
	if !isStructured(file) {
		// The files of older Insights archives have no extension, and a node's name may have dots.
		stem = file
	}
	if !found {
		p, found = k.placeInInsights(stem)
	}
	if !found {
		return k.placeByName(file)
	}
	p.wanted = len(p.kinds) > 0
	p.inLayout += strings.TrimPrefix(file, stem)
	return p
}

// placeInMustGather knows the folders cluster-scoped-resources and namespaces/NAMESPACE.
func (k Kinds) placeInMustGather(stem string) (place, bool) {
	if root, below, found := strings.Cut(stem, "/cluster-scoped-resources/"); found {
		return place{
			mustGather: true,
			inLayout:   stem[len(root):],
			kinds:      k.gatheredAt("", below),
		}, true
	}
	root, rest, found := strings.Cut(stem, "/namespaces/")
	if !found || strings.Count(rest, "/") < 2 {
		return place{}, false
	}
	namespace, below, _ := strings.Cut(rest, "/")
	return place{
		mustGather: true,
		inLayout:   stem[len(root):],
		namespace:  namespace,
		kinds:      k.gatheredAt(namespace, below),
	}, true
}

// gatheredAt returns the kinds that a must-gather keeps at GROUP/RESOURCE or GROUP/RESOURCE/NAME.
// The namespace is empty for the cluster-scoped folder.
func (k Kinds) gatheredAt(namespace, stem string) []*kind.Resource {
	parts := strings.Split(stem, "/")
	if len(parts) != 2 && len(parts) != 3 {
		return nil
	}
	return k.where(func(resource *kind.Resource) bool {
		if parts[0] != cmp.Or(resource.GVR.Group, "core") || parts[1] != resource.GVR.Resource {
			return false
		}
		if resource.Namespaced != (namespace != "") {
			return false
		}
		only := resource.Only
		if only.Namespace != "" && only.Namespace != namespace {
			return false
		}
		return len(parts) == 2 || only.Name == "" || only.Name == parts[2]
	})
}

// placeInInsights knows config/NAME and what is below it. Only a namespaced kind has folders there:
// those below a cluster-scoped kind hold related objects of other kinds.
func (k Kinds) placeInInsights(stem string) (place, bool) {
	p := place{insights: true}
	p.kinds = k.where(func(resource *kind.Resource) bool {
		at := strings.LastIndex(stem+"/", "/config/"+resource.Dump.Insights+"/")
		if resource.Dump.Insights == "" || at < 0 {
			return false
		}
		below := stem[at+len("/config/"+resource.Dump.Insights):]
		if !resource.Namespaced && strings.Count(below, "/") > 1 {
			return false
		}
		p.inLayout = stem[at:]
		return true
	})
	return p, len(p.kinds) > 0
}

// placeByName knows the names that people give to the output of oc get.
func (k Kinds) placeByName(file string) place {
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	singular := strings.TrimSuffix(name, "s")
	kinds := k.where(func(resource *kind.Resource) bool {
		short := resource.Dump.ShortName
		isShortName := short != "" && (name == short || singular == short)
		return isShortName || singular == strings.ToLower(resource.Kind) || name == resource.GVR.Resource
	})
	return place{
		kinds:  kinds,
		wanted: len(kinds) > 0 || isStructured(file) || hasSuffix(file, ".txt", ".out"),
	}
}

func isStructured(file string) bool {
	return hasSuffix(strings.ToLower(file), ".yaml", ".yml", ".json")
}

func hasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
