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

// isSingleNamespace reports whether a kind selects a few objects in one namespace, as the declared ConfigMaps do.
// Most objects of the same type are then irrelevant.
func isSingleNamespace(resource *kind.Resource) bool { return resource.Only.Namespace != "" }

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

// misspelledBy returns the kind that a header names with the wrong case or with extra characters. It returns nil if there is none.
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

// displayName returns the name that messages use for a kind's objects, such as "nodes", "MachineConfigPools" or "ConfigMap admin-acks".
func displayName(resource *kind.Resource) string {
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
