package dump

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/documents"
	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/parallel"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// entry is one fact from a file: either an object, or only that the file covers a kind, as an empty list does.
type entry struct {
	// resource is nil for an object that is not read. Such an entry shows that the object before it was not the last in the file.
	resource *kind.Resource
	*object
	// openEndedJSON is the object's JSON if the object could be truncated without a syntax error.
	openEndedJSON []byte
	whyPartial    string
	note          string
}

func (e entry) hasResource() bool { return e.resource != nil }

// isClusterState reports whether the entry shows that its file is a dump of a cluster. Policies, ConfigMaps
// and manifests of workloads do not show that, because users also pass them to try them on a live cluster.
func (e entry) isClusterState() bool {
	if e.object == nil || e.policy != nil || isSingleNamespace(e.resource) {
		return false
	}
	return e.stored || e.resource.Required
}

// decodeFile returns all the entries of a file, or an error.
func decodeFile(kinds Kinds, at location, text documents.Text) ([]entry, error) {
	var entries []entry
	objects, err := documents.Parse(text)
	if err == nil {
		entries, err = parallel.FlatMap(objects, decoder{kinds: kinds, location: at}.decode)
	}
	if err == nil {
		err = checkTruncation(entries, text)
	}
	if err != nil || !slices.ContainsFunc(entries, entry.hasResource) {
		// Many messages from oc are valid YAML, so a captured message can be the cause even if parsing succeeded.
		return entries, cmp.Or(text.CapturedMessageError(), err)
	}
	return entries, nil
}

// decoder turns the objects of one file into entries.
type decoder struct {
	kinds    Kinds
	location location
}

// decode returns the entries for a list and its items, or an entry for each declared kind that covers an object.
func (d decoder) decode(found documents.Object) ([]entry, error) {
	resources := d.resourcesOf(found)
	if len(resources) == 0 {
		if err := d.checkUndeclared(found); err != nil {
			return nil, found.WithLine(err)
		}
		if found.IsList {
			return d.decodeList(found)
		}
	}
	metadata := &metav1.ObjectMeta{
		Name:      found.Metadata.Name,
		Namespace: cmp.Or(found.Metadata.Namespace, d.location.namespace),
		Labels:    found.Metadata.Labels,
	}
	var entries []entry
	for _, resource := range resources {
		// A required singleton, such as the policy, is decoded under any name, so that a wrong name can be reported.
		isSingleton := resource.Required && !resource.Namespaced && resource.Only.Name != ""
		byName := kind.Selection{Namespace: resource.Only.Namespace, Name: resource.Only.Name}
		switch {
		case isSingleton || resource.Only.Matches(metadata):
			decoded, err := newObject(resource, found, d.location.namespace)
			if err != nil {
				return nil, found.WithLine(err)
			}
			e := entry{resource: resource, object: decoded}
			if found.OpenEnded {
				e.openEndedJSON = found.JSON
			}
			entries = append(entries, e)
		case byName.Matches(metadata): // Only the labels exclude the object, so the file still covers the kind.
			entries = append(entries, entry{resource: resource})
		}
	}
	if len(entries) == 0 {
		return []entry{{}}, nil
	}
	return entries, nil
}

// decodeList returns an entry for each kind that a list covers, followed by the entries for its items.
func (d decoder) decodeList(list documents.Object) ([]entry, error) {
	items, err := parallel.FlatMap(list.Items, d.decode)
	if err != nil {
		return nil, err
	}
	covered := d.coveredBy(list)
	var entries []entry
	for _, resource := range d.kinds {
		isCovered := slices.Contains(covered, resource)
		isItem := func(e entry) bool { return e.resource == resource }
		switch {
		case list.Metadata.Continue != "" && (isCovered || slices.ContainsFunc(items, isItem)):
			entries = append(entries, entry{resource: resource, whyPartial: "the list is only one page of a longer list"})
		case isCovered:
			entries = append(entries, entry{resource: resource})
		}
	}
	return append(entries, items...), nil
}

// coveredBy returns the kinds that a list covers even if it has no item of them, based on the list's type or the file's path.
func (d decoder) coveredBy(list documents.Object) []*kind.Resource {
	isEmpty := len(list.Items) == 0
	switch {
	case !strings.HasSuffix(list.Kind, "List"):
		return nil
	case d.location.layout != noLayout, isEmpty && list.Kind == "List":
		return d.location.kinds
	case isEmpty:
		return d.kinds.declaredAs(list.APIVersion, list.ItemType().Kind)
	default:
		return nil // The items state their own kinds.
	}
}

// resourcesOf returns the declarations for an object's kind. Insights removes the kind from some objects,
// so those objects are identified by the file's path or by a field that only one kind has.
func (d decoder) resourcesOf(found documents.Object) []*kind.Resource {
	switch {
	case found.Kind != "":
		return d.kinds.declaredAs(found.APIVersion, found.Kind)
	case found.IsList:
		return nil
	case d.location.layout == insightsLayout && found.Metadata.Name != "":
		return d.location.kinds
	default:
		return d.kinds.where(func(resource *kind.Resource) bool {
			path := resource.Dump.IdentifyingField
			return path != nil && documents.Field(found.JSON, path...) != nil
		})
	}
}

// checkUndeclared returns an error for an object of an unknown kind that was probably meant to be a declared kind.
func (d decoder) checkUndeclared(found documents.Object) error {
	switch {
	case found.InvalidHeader:
		return nil
	case d.isTruncatedHeader(found.Header):
		return errors.New("the object has no name, and its kind is missing or incomplete; the file may be truncated")
	case isMistypedPolicy(found.Header):
		return fmt.Errorf("the policy must have apiVersion %s and kind %s, not %q and %q",
			cluster.PolicyKind.GVR.GroupVersion(), cluster.PolicyKind.Kind, found.APIVersion, found.Kind)
	}
	if meant := d.kinds.misspelledBy(found.Header); meant != nil {
		return fmt.Errorf("the kind %q should be %s", found.Kind, meant.Kind)
	}
	return nil
}

// isTruncatedHeader reports whether a header could belong to a declared kind and end before the kind is complete.
func (d decoder) isTruncatedHeader(header documents.Header) bool {
	if header.Metadata.Name != "" || header.APIVersion == "" {
		return false
	}
	return slices.ContainsFunc(d.kinds, func(resource *kind.Resource) bool {
		return !isSingleNamespace(resource) && strings.HasPrefix(resource.Kind, header.Kind)
	})
}

// isMistypedPolicy reports whether an object has the policy's name, and either the policy's kind or its API group.
func isMistypedPolicy(header documents.Header) bool {
	policy := cluster.PolicyKind
	if header.Metadata.Name != policy.Only.Name {
		return false
	}
	return header.Kind == policy.Kind || header.GroupVersionKind().Group == policy.GVR.Group
}
