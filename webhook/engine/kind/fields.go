package kind

import (
	"encoding/json"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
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

// keep returns the parts of an unstructured value that f selects.
func (f Fields) keep(value any) any {
	if f == nil {
		return value
	}
	switch value := value.(type) {
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			kept[i] = f.keep(item)
		}
		return kept
	case map[string]any:
		kept := map[string]any{}
		for name, inner := range f {
			if value[name] != nil {
				kept[name] = inner.keep(value[name])
			}
		}
		return kept
	default:
		return value
	}
}

// Kept returns a copy of the resource that trims each object to JSON with only the resource's Fields. The collect
// command writes this JSON. It contains no secrets, and trimming it gives the same value as trimming the original
// object.
func (r *Resource) Kept() Typed[json.RawMessage] {
	kept := *r
	kept.trim = func(object metav1.Object) (any, error) {
		object.SetManagedFields(nil) // Managed fields are never kept, and converting them is slow.
		if r.Redact != nil {
			r.Redact(object)
		}
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return nil, err
		}
		content["apiVersion"] = r.GVR.GroupVersion().String()
		content["kind"] = r.Kind
		encoded, err := json.Marshal(r.Fields.keep(content))
		return json.RawMessage(encoded), err
	}
	return Typed[json.RawMessage]{&kept}
}
