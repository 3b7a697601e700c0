package dump

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/documents"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// Kinds are the kinds to read.
type Kinds []*kind.Resource

// isFewAmongMany reports whether a kind is a few objects in one namespace, as some ConfigMaps are.
// Most objects of its type are then about other things.
func isFewAmongMany(resource *kind.Resource) bool { return resource.Only.Namespace != "" }

// isSelective reports whether some objects of a kind's type are not wanted.
func isSelective(resource *kind.Resource) bool {
	return resource.Only != (kind.Selection{}) || resource.Dump.Marker != ""
}

func (k Kinds) where(keep func(*kind.Resource) bool) []*kind.Resource {
	var kinds []*kind.Resource
	for _, resource := range k {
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

// misspelledBy returns the kind that an object names in the wrong case or with stray characters, or nil.
func (k Kinds) misspelledBy(header documents.Header) *kind.Resource {
	name := strings.Trim(norm.NFKC.String(header.Kind), " .")
	for _, resource := range k {
		isNearMiss := header.Kind != resource.Kind && strings.EqualFold(name, resource.Kind)
		if isNearMiss && header.APIVersion != "" && slices.Contains(k.declaredAs(header.APIVersion, resource.Kind), resource) {
			return resource
		}
	}
	return nil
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
