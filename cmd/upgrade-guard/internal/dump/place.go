package dump

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

// place is what a file's path says about it. It lets most of a must-gather go unopened.
type place struct {
	// wanted is set if the file may hold objects that are read.
	wanted bool
	// kinds are those that the path names.
	kinds []*cluster.Resource
	// essential is set if the path alone makes a fault in the file an error.
	essential bool
	// mustGather and insights are set if the path follows that layout. inLayout is then the part of it that does.
	mustGather, insights bool
	inLayout             string
	// namespace is set for a file in a must-gather's folder of that namespace.
	namespace string
}

func (p place) gathered() bool { return p.mustGather || p.insights }

func (k Kinds) placeOf(file string) place {
	file = "/" + strings.ToLower(strings.ReplaceAll(file, `\`, "/"))
	stem := strings.TrimSuffix(file, path.Ext(file))
	p, found := k.placeInMustGather(stem)
	if found && !isStructured(file) {
		return place{}
	}
	if !found && isStructured(file) {
		p, found = k.placeInInsights(stem)
	}
	if !found {
		return k.placeByName(file, path.Base(stem))
	}
	p.wanted, p.essential = len(p.kinds) > 0, slices.ContainsFunc(p.kinds, k.isEssential)
	p.inLayout += path.Ext(file)
	return p
}

// placeInMustGather knows GROUP/RESOURCE and GROUP/RESOURCE/NAME, under cluster-scoped-resources or namespaces/NAMESPACE.
func (k Kinds) placeInMustGather(stem string) (place, bool) {
	p := place{mustGather: true}
	var parts []string
	if before, rest, found := strings.Cut(stem, "/cluster-scoped-resources/"); found {
		p.inLayout, parts = stem[len(before):], strings.Split(rest, "/")
	} else if before, rest, found := strings.Cut(stem, "/namespaces/"); found && strings.Count(rest, "/") >= 2 {
		parts = strings.Split(rest, "/")
		p.inLayout, p.namespace, parts = stem[len(before):], parts[0], parts[1:]
	} else {
		return place{}, false
	}
	if len(parts) == 2 || len(parts) == 3 {
		p.kinds = k.where(func(kind *cluster.Resource) bool {
			return parts[0] == cmp.Or(kind.GVR.Group, "core") && parts[1] == kind.GVR.Resource &&
				kind.Namespaced == (p.namespace != "") && cmp.Or(kind.Only.Namespace, p.namespace) == p.namespace &&
				(len(parts) == 2 || cmp.Or(kind.Only.Name, parts[2]) == parts[2])
		})
	}
	return p, true
}

// placeInInsights knows config/NAME and what is below it. Only a namespaced kind has folders there:
// those below a cluster-scoped kind hold related objects of other kinds.
func (k Kinds) placeInInsights(stem string) (place, bool) {
	p := place{insights: true}
	p.kinds = k.where(func(kind *cluster.Resource) bool {
		at := strings.LastIndex(stem+"/", "/config/"+kind.Dump.Insights+"/")
		if kind.Dump.Insights == "" || at < 0 {
			return false
		}
		below := stem[at+len("/config/"+kind.Dump.Insights):]
		if !kind.Namespaced && strings.Count(below, "/") > 1 {
			return false
		}
		p.inLayout = stem[at:]
		return true
	})
	return p, len(p.kinds) > 0
}

// placeByName knows the names that people give to the output of oc get.
func (k Kinds) placeByName(file, name string) place {
	singular := strings.TrimSuffix(name, "s")
	usual := func(kind *cluster.Resource) bool {
		short := kind.Dump.ShortName
		return singular == strings.ToLower(kind.Kind) || short != "" && (name == short || singular == short)
	}
	kinds := k.where(func(kind *cluster.Resource) bool { return usual(kind) || name == kind.GVR.Resource })
	return place{
		kinds:     kinds,
		wanted:    len(kinds) > 0 || isStructured(file) || hasSuffix(file, ".txt", ".out"),
		essential: isStructured(file) && slices.ContainsFunc(kinds, func(kind *cluster.Resource) bool { return usual(kind) && k.isEssential(kind) }),
	}
}

func isStructured(file string) bool {
	return hasSuffix(strings.ToLower(file), ".yaml", ".yml", ".json")
}

func hasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
