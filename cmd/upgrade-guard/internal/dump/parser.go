package dump

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kjson "sigs.k8s.io/json"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
)

const maxListDepth = 4

// parser finds the objects in one file.
type parser struct {
	file
	data []byte
	into *collection

	// offset is where the document or item at hand begins.
	offset int
	found  int
	// last is the object that the file so far ends with, if it is one that is read; sibling is the one before.
	last, sibling *parsed
}

type parsed struct {
	kind   *kind
	json   []byte
	stored bool
}

// header is what any object or list has.
type header struct {
	metav1.TypeMeta
	Metadata struct{ Name string }
	Items    []json.RawMessage
}

// ofItems returns what the items of a typed list, such as a NodeList, may leave unsaid.
func (h header) ofItems() header {
	if kind, typed := strings.CutSuffix(h.Kind, "List"); typed && kind != "" {
		return header{TypeMeta: metav1.TypeMeta{APIVersion: h.APIVersion, Kind: kind}}
	}
	return header{}
}

// document takes one JSON value: an object, a list, or an array of those. H holds the defaults for its header.
func (p *parser) document(value []byte, h header, depth int) error {
	if depth > maxListDepth {
		return p.errorAt(value, "lists are nested past the limit of %d", maxListDepth)
	}
	switch value = bytes.TrimSpace(value); value[0] {
	case 'n': // An empty document.
		return nil
	case '[':
		var items []json.RawMessage
		_ = json.Unmarshal(value, &items) // It is a valid array.
		return p.documents(items, h, depth+1)
	case '{':
	default:
		return p.errorAt(value, "this is not a Kubernetes object")
	}

	if json.Unmarshal(value, &h) != nil && kindOf(h.APIVersion, h.Kind, value) == nil {
		return nil // Some other file's idea of kind or metadata.
	}
	k := kindOf(h.APIVersion, h.Kind, value)
	switch {
	case k == nil && h.Metadata.Name == "" && h.APIVersion != "" && startsOurKind(h.Kind):
		return p.errorAt(value, "the object has no whole kind and name; the file may be cut short")
	case h.Items != nil && k == nil:
		err := p.documents(h.Items, h.ofItems(), depth+1)
		p.last = nil
		return err
	case k == nil && h.Metadata.Name == v1alpha1.PolicyName && (h.Kind == "UpgradePolicy" || h.GroupVersionKind().Group == v1alpha1.GroupVersion.Group):
		return p.errorAt(value, "a policy has apiVersion %s and kind UpgradePolicy, not %q and %q", v1alpha1.GroupVersion, h.APIVersion, h.Kind)
	case k == nil, k.name == "ConfigMap" && !bytes.Contains(value, []byte(cluster.SignatureLabel)):
		p.last = nil
		return nil
	case h.Metadata.Name == "":
		return p.errorAt(value, "the %s has no name; the file may be cut short", k.name)
	default:
		return p.object(k, h.Metadata.Name, value)
	}
}

func (p *parser) documents(values []json.RawMessage, h header, depth int) error {
	for _, value := range values {
		if err := p.document(value, h, depth); err != nil {
			return err
		}
	}
	return nil
}

func startsOurKind(name string) bool {
	return slices.ContainsFunc(kinds, func(k kind) bool { return k.name != "ConfigMap" && strings.HasPrefix(k.name, name) })
}

func (p *parser) object(k *kind, name string, value []byte) error {
	object := k.empty.DeepCopyObject().(client.Object)
	unknownFields, err := kjson.UnmarshalStrict(value, object, kjson.DisallowUnknownFields)
	if pol, isPolicy := object.(*v1alpha1.UpgradePolicy); isPolicy && err == nil {
		// A misspelt field would try out a policy other than the one that its author means.
		if i := slices.IndexFunc(unknownFields, func(e error) bool { return !strings.Contains(e.Error(), `"status.`) }); i >= 0 {
			err = unknownFields[i]
		} else {
			err = policy.Validate(pol)
		}
	}
	if err != nil {
		return p.errorAt(value, "%s %q: %w", k.name, name, err)
	}
	p.found++
	p.sibling, p.last = p.last, &parsed{k, value, isStored(object)}
	return p.into.add(k.name, object, p.name)
}

// checkEnd finds YAML that was cut short and still parses. A manifest may leave fields out, and so may a dump that
// was trimmed throughout. So it suspects only a last object that was stored, or ends mid-line, and is unlike the one before.
func (p *parser) checkEnd() error {
	lacksEnd := func(o *parsed) bool { return o != nil && o.kind == p.last.kind && !hasField(o.json, o.kind.last) }
	if p.last != nil && (p.last.stored || !bytes.HasSuffix(p.data, []byte("\n"))) && lacksEnd(p.last) && !lacksEnd(p.sibling) {
		return p.cutShort()
	}
	return nil
}

func (p *parser) cutShort() error {
	return p.errorf("line %d: the file is cut short", p.lineAt(len(bytes.TrimRight(p.data, "\n"))))
}

// errorAt gives the line where a value begins: exactly for JSON, and for YAML that of its document or list item.
func (p *parser) errorAt(value []byte, format string, a ...any) error {
	offset := p.offset + max(bytes.Index(p.data[p.offset:], value), 0)
	return p.errorf("line %d: "+format, append([]any{p.lineAt(offset)}, a...)...)
}

func (p *parser) lineAt(offset int) int {
	return 1 + bytes.Count(p.data[:min(max(offset, 0), len(p.data))], []byte("\n"))
}
