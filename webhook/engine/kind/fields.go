package kind

import (
	"encoding/json"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/upgrade-guard/upgrade-guard/webhook/engine/text"
)

// Fields selects which fields of a JSON object to keep. Each key is a field name, and its value selects the fields to
// keep inside that field. A nil Fields keeps the entire value. If the value is a list, the Fields apply to each item.
type Fields map[string]Fields

// FieldSet returns a Fields that keeps the entire value of each named field.
func FieldSet(names ...string) Fields {
	fields := Fields{}
	for _, name := range names {
		fields[name] = nil
	}
	return fields
}

// And returns the union of f and other. If both contain the same field, the entry in other is used.
func (f Fields) And(other Fields) Fields {
	both := Fields{}
	maps.Copy(both, f)
	maps.Copy(both, other)
	return both
}

// withIdentity adds the fields that identify an object. They are kept for every kind.
func (f Fields) withIdentity() Fields {
	return f.And(Fields{
		"apiVersion": nil,
		"kind":       nil,
		"metadata":   f["metadata"].And(FieldSet("name", "namespace", "resourceVersion")),
	})
}

// keep returns the parts of a value that f selects, in unstructured form. It never looks at the other parts.
func (f Fields) keep(v value.Value) any {
	switch {
	case f != nil && v.IsList():
		list := v.AsList()
		kept := make([]any, list.Length())
		for i := range kept {
			kept[i] = f.keep(list.At(i))
		}
		return kept
	case f != nil && v.IsMap():
		return f.keepOfMap(v.AsMap())
	default:
		return redactURLs(v.Unstructured())
	}
}

// redactURLs applies text.Redact to each string in an unstructured value. It modifies the value.
func redactURLs(v any) any {
	switch v := v.(type) {
	case string:
		return text.Redact(v)
	case []any:
		for i, item := range v {
			v[i] = redactURLs(item)
		}
	case map[string]any:
		for name, field := range v {
			v[name] = redactURLs(field)
		}
	}
	return v
}

func (f Fields) keepOfMap(fields value.Map) map[string]any {
	kept := make(map[string]any, len(f))
	fields.Iterate(func(name string, field value.Value) bool {
		if inner, selected := f[name]; selected && !field.IsNull() {
			kept[name] = inner.keep(field)
		}
		return true
	})
	return kept
}

// Kept returns a copy of the resource that trims each object to JSON with only the resource's Fields. The collect
// command writes this JSON. It contains no secrets, and trimming it gives the same value as trimming the original
// object, except that URLs are redacted.
func (r *Resource) Kept() Typed[json.RawMessage] {
	kept := *r
	kept.trim = func(object metav1.Object) (any, error) {
		if r.Redact != nil {
			r.Redact(object)
		}
		whole, err := value.NewValueReflect(object)
		if err != nil {
			return nil, err
		}
		content := r.Fields.keepOfMap(whole.AsMap())
		content["apiVersion"] = r.GVR.GroupVersion().String()
		content["kind"] = r.Kind
		encoded, err := json.Marshal(content)
		return json.RawMessage(encoded), err
	}
	return Typed[json.RawMessage]{&kept}
}
