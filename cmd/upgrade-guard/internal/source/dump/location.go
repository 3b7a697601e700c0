package dump

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// layout is a folder structure that a tool writes.
type layout int

const (
	noLayout layout = iota
	// mustGatherLayout is the path at which a must-gather stores a kind that is read.
	mustGatherLayout
	// insightsLayout is the path at which an Insights archive stores a kind that is read.
	insightsLayout
)

// location is what a file's path suggests about its content.
type location struct {
	// kinds are the kinds that the path names.
	kinds  []*kind.Resource
	layout layout
	// layoutPath is the end of the path, starting at the root folder of the layout.
	layoutPath string
	// inResourceFolder is set below cluster-scoped-resources or namespaces/NAMESPACE. Git repositories use such folders too.
	inResourceFolder bool
	// namespace is set below namespaces/NAMESPACE.
	namespace string
}

// normalizePath returns a path in lower case, with forward slashes and a leading slash.
func normalizePath(file string) string {
	return "/" + strings.ToLower(strings.ReplaceAll(file, `\`, "/"))
}

func (k Kinds) locate(file string) location {
	file = normalizePath(file)
	stem := file // Files in older Insights archives have no extension, and the name of a node may contain dots.
	if hasDataExtension(file) {
		stem = strings.TrimSuffix(file, path.Ext(file))
	}
	root, namespace, below := cutResourceFolder(stem)
	at := location{inResourceFolder: below != "", namespace: namespace}
	if at.kinds = k.inMustGather(namespace, below); len(at.kinds) > 0 && hasDataExtension(file) {
		at.layout, at.layoutPath = mustGatherLayout, file[len(root):]
		return at
	}
	if root, at.kinds = k.inInsights(stem); len(at.kinds) > 0 {
		at.layout, at.layoutPath = insightsLayout, file[len(root):]
		return at
	}
	// In the folder of an API group, a familiar name means another resource, as in config.openshift.io/nodes.yaml.
	if group, _, _ := strings.Cut(below, "/"); group != "core" && !strings.Contains(group, ".") {
		at.kinds = k.namedBy(file)
	}
	return at
}

// cutResourceFolder splits ROOT/cluster-scoped-resources/BELOW or ROOT/namespaces/NAMESPACE/BELOW. The results are empty for other paths.
func cutResourceFolder(stem string) (root, namespace, below string) {
	if root, below, found := strings.Cut(stem, "/cluster-scoped-resources/"); found {
		return root, "", below
	}
	root, rest, _ := strings.Cut(stem, "/namespaces/")
	if strings.Count(rest, "/") < 2 {
		return "", "", ""
	}
	namespace, below, _ = strings.Cut(rest, "/")
	return root, namespace, below
}

// inMustGather returns the kinds that a must-gather stores at GROUP/RESOURCE or GROUP/RESOURCE/NAME.
// The namespace is empty for the folder of cluster-scoped resources.
func (k Kinds) inMustGather(namespace, below string) []*kind.Resource {
	parts := strings.Split(below, "/")
	if len(parts) != 2 && len(parts) != 3 {
		return nil
	}
	return k.where(func(resource *kind.Resource) bool {
		only := resource.Only
		return parts[0] == cmp.Or(resource.GVR.Group, "core") && parts[1] == resource.GVR.Resource &&
			resource.Namespaced == (namespace != "") &&
			(only.Namespace == "" || only.Namespace == namespace) &&
			(only.Name == "" || len(parts) == 2 || only.Name == parts[2])
	})
}

// inInsights returns the kinds that an Insights archive stores at or below ROOT/config/NAME. Only a namespaced kind has
// subfolders there. The subfolders of a cluster-scoped kind contain related objects of other kinds.
func (k Kinds) inInsights(stem string) (root string, kinds []*kind.Resource) {
	for _, resource := range k {
		folder := "/config/" + resource.Dump.Insights
		start := strings.LastIndex(stem+"/", folder+"/")
		if resource.Dump.Insights == "" || start < 0 {
			continue
		}
		if resource.Namespaced || strings.Count(stem[start+len(folder):], "/") <= 1 {
			root, kinds = stem[:start], append(kinds, resource)
		}
	}
	return root, kinds
}

// namedBy recognizes the file names that people give to the output of oc get, such as nodes.yaml or pdb.txt.
func (k Kinds) namedBy(file string) []*kind.Resource {
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	singular := strings.TrimSuffix(name, "s")
	return k.where(func(resource *kind.Resource) bool {
		short := resource.Dump.ShortName
		isShortName := short != "" && (name == short || singular == short)
		isFullName := singular == strings.ToLower(resource.Kind) || name == resource.GVR.Resource
		return isShortName || (isFullName && !resource.Dump.AmbiguousName)
	})
}

func hasDataExtension(file string) bool { return hasExtension(file, ".yaml", ".yml", ".json") }

func hasExtension(file string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(file)))
}
