package kind

import (
	"encoding/json"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Fields names the fields that are kept of a JSON object, each with what is kept of its own value.
// Nil keeps a value whole. The Fields of a list apply to each of its items.
type Fields map[string]Fields

// FieldSet returns the Fields that keep just these, each whole.
func FieldSet(names ...string) Fields {
	fields := Fields{}
	for _, name := range names {
		fields[name] = nil
	}
	return fields
}

// And returns the fields of both. Where both name one, that of other counts.
func (f Fields) And(other Fields) Fields {
	both := Fields{}
	maps.Copy(both, f)
	maps.Copy(both, other)
	return both
}

// withIdentity adds the fields that are kept of every kind.
func (f Fields) withIdentity() Fields {
	return f.And(Fields{
		"apiVersion": nil,
		"kind":       nil,
		"metadata":   f["metadata"].And(FieldSet("name", "namespace", "resourceVersion")),
	})
}

// keep returns the part of an unstructured value that the fields name.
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

// Kept returns the same kind, except that an object is trimmed to the JSON of its Fields.
// That JSON has no secret in it, and trims to the same value as the whole object.
func (r *Resource) Kept() Typed[json.RawMessage] {
	kept := *r
	kept.trim = func(object metav1.Object) (any, error) {
		object.SetManagedFields(nil) // They are never kept, and would take most of the time.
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
