package dump

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/documents"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
)

// entry is one thing that a file says of a kind: an object, or only that the file covers the kind.
type entry struct {
	// resource is nil if the entry stands for something that is not read.
	resource *kind.Resource
	*object
	whyPartial string
	note       string
}

func (e entry) hasResource() bool { return e.resource != nil }

// isOfCluster reports whether the entry shows that its file is a dump. A policy, ConfigMaps
// and the manifests of workloads do not: they may be given to be tried on the live cluster.
func (e entry) isOfCluster() bool {
	if e.object == nil || e.policy != nil || isFewAmongMany(e.resource) {
		return false
	}
	return e.stored || e.resource.Required
}

// unread returns the entry that stands for an object of no declared kind.
// It keeps the object's place, so that the one before is not taken for the file's last.
func unread() []entry { return []entry{{}} }

// decoder turns the objects of one file into entries. It implements documents.Interpreter.
type decoder struct {
	kinds Kinds
	file  *file
	text  *documents.Text
}

// decode returns all that a file holds, or an error.
func decode(kinds Kinds, f *file, data []byte) ([]entry, error) {
	text := documents.NewText(data)
	entries, err := documents.Decode(text, &decoder{kinds: kinds, file: f, text: text})
	if err == nil && slices.ContainsFunc(entries, entry.hasResource) {
		return entries, nil
	}
	// Many of oc's messages happen to be valid YAML, so one may be the cause even if there is no error.
	if message := text.CapturedMessage(); message != nil {
		return nil, message
	}
	return entries, err
}

// Glance passes over a YAML object if its header shows that no kind wants it. Of a bulky one it asks only for what is kept.
func (d *decoder) Glance(unparsed documents.Unparsed) documents.Glance[entry] {
	var whole documents.Glance[entry]
	named := d.file.place.kinds
	hasPartsToSpare := func(resource *kind.Resource) bool { return isSelective(resource) || resource.Dump.Bulky }
	if len(named) > 0 && !slices.ContainsFunc(named, hasPartsToSpare) { // Looking first would only cost time.
		return whole
	}
	header, known := unparsed.Header()
	if !known || isMistypedPolicy(header) || d.kinds.misspelledBy(header) != nil {
		return whole
	}
	entries := unread()
	for _, resource := range d.kinds.declaredAs(header.APIVersion, header.Kind) {
		covered, wanted := d.selects(resource, header, unparsed.YAML)
		switch {
		case wanted && resource.Dump.Bulky:
			return documents.Glance[entry]{Fields: resource.Fields}
		case wanted:
			return whole
		case covered:
			entries = append(entries, entry{resource: resource})
		}
	}
	return documents.Glance[entry]{Skip: true, Results: entries}
}

// Opens takes for a list whatever is neither of a declared kind, nor the stump of one.
func (d *decoder) Opens(list documents.Object) bool {
	return len(d.resourcesOf(list)) == 0 && !d.isStump(list.Header)
}

// Object decodes an object once for each declaration that selects it.
func (d *decoder) Object(found documents.Object) ([]entry, error) {
	resources := d.resourcesOf(found)
	if len(resources) == 0 {
		return unread(), d.checkUndeclared(found)
	}
	var entries []entry
	for _, resource := range resources {
		covered, wanted := d.selects(resource, found.Header, found.JSON)
		if !covered {
			continue
		}
		if !wanted {
			entries = append(entries, entry{resource: resource})
			continue
		}
		decoded, err := newObject(resource, found, d.file.place.namespace)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{resource: resource, object: decoded})
	}
	if len(entries) == 0 {
		return unread(), nil
	}
	return entries, nil
}

// List tells which kinds a list covers even if it holds none of them, and whether it is only a page.
func (d *decoder) List(list documents.Header, items []entry) []entry {
	resources := d.coveredBy(list, len(items) == 0)
	whyPartial := ""
	if list.Metadata.Continue != "" {
		whyPartial = "the list is only one page of a longer one"
		resources = d.kinds.where(func(resource *kind.Resource) bool {
			return slices.Contains(resources, resource) ||
				slices.ContainsFunc(items, func(e entry) bool { return e.resource == resource })
		})
	}
	var entries []entry
	for _, resource := range resources {
		entries = append(entries, entry{resource: resource, whyPartial: whyPartial})
	}
	return entries
}

// coveredBy returns the kinds that a list is of, going by its type or by the file's path.
func (d *decoder) coveredBy(list documents.Header, empty bool) []*kind.Resource {
	switch {
	case !strings.HasSuffix(list.Kind, "List"):
		return nil
	case d.file.place.gathered(), empty && list.Kind == "List":
		return d.file.place.kinds
	case empty:
		return d.kinds.declaredAs(list.APIVersion, list.ItemType().Kind)
	default:
		return nil // Its items tell their own kinds.
	}
}

// resourcesOf returns the declarations of an object's kind. If it names none, a field or the file's path may tell.
func (d *decoder) resourcesOf(found documents.Object) []*kind.Resource {
	switch {
	case found.Kind != "":
		return d.kinds.declaredAs(found.APIVersion, found.Kind)
	case d.file.place.insights && found.Metadata.Name != "":
		return d.file.place.kinds
	default:
		return d.kinds.where(func(resource *kind.Resource) bool {
			path := resource.Dump.IdentifyingField
			return path != nil && documents.Field(found.JSON, path...) != nil
		})
	}
}

// selects reports whether a declaration covers an object's namespace and name, and whether the object is worth decoding.
func (d *decoder) selects(resource *kind.Resource, header documents.Header, text []byte) (covered, wanted bool) {
	if !resource.Namespaced && resource.Only.Name != "" { // A wrong name, such as a policy's, has to be reported.
		return true, true
	}
	metadata := &metav1.ObjectMeta{
		Name:      header.Metadata.Name,
		Namespace: cmp.Or(header.Metadata.Namespace, d.file.place.namespace),
		Labels:    header.Metadata.Labels,
	}
	byName := kind.Selection{Namespace: resource.Only.Namespace, Name: resource.Only.Name}
	if !byName.Matches(metadata) {
		return false, false
	}
	return true, resource.Only.Matches(metadata) && bytes.Contains(text, []byte(resource.Dump.Marker))
}

// checkUndeclared refuses an object of no declared kind if it was probably meant to be of one.
func (d *decoder) checkUndeclared(found documents.Object) error {
	switch {
	case found.Foreign:
		return nil
	case d.isStump(found.Header):
		return errors.New("the object has no whole kind and name; the file may be cut short")
	case isMistypedPolicy(found.Header):
		return fmt.Errorf("a policy has apiVersion %s and kind %s, not %q and %q",
			cluster.PolicyKind.GVR.GroupVersion(), cluster.PolicyKind.Kind, found.APIVersion, found.Kind)
	}
	if meant := d.kinds.misspelledBy(found.Header); meant != nil {
		return fmt.Errorf("the kind %q should be %s", found.Kind, meant.Kind)
	}
	return nil
}

// isStump reports whether a header could be that of a declared kind, cut off before its kind was written out.
func (d *decoder) isStump(header documents.Header) bool {
	if header.Metadata.Name != "" || header.APIVersion == "" {
		return false
	}
	return slices.ContainsFunc(d.kinds, func(resource *kind.Resource) bool {
		return !isFewAmongMany(resource) && strings.HasPrefix(resource.Kind, header.Kind)
	})
}

// isMistypedPolicy reports whether an object has the policy's name, and either its kind or its group.
func isMistypedPolicy(header documents.Header) bool {
	policy := cluster.PolicyKind
	if header.Metadata.Name != policy.Only.Name {
		return false
	}
	return header.Kind == policy.Kind || header.GroupVersionKind().Group == policy.GVR.Group
}
