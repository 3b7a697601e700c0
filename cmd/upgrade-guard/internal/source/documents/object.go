package documents

import (
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Header is what any object or list has. An item of a typed list, such as a NodeList, takes its type from the list.
type Header struct {
	metav1.TypeMeta
	Metadata struct {
		Name      string
		Namespace string
		Labels    map[string]string
		// Continue is set in a list that is one page of a longer one.
		Continue string
	}
}

// ItemType returns the type of a typed list's items. It is empty for anything else.
func (h Header) ItemType() metav1.TypeMeta {
	itemKind, isList := strings.CutSuffix(h.Kind, "List")
	if !isList || itemKind == "" {
		return metav1.TypeMeta{}
	}
	return metav1.TypeMeta{APIVersion: h.APIVersion, Kind: itemKind}
}

// Object is a JSON object that was found in a file.
type Object struct {
	Header
	// JSON is the whole object. It may share memory with the file.
	JSON []byte
	// Foreign is set if the header's fields have the wrong types. Files about other things use "kind" and "metadata" too.
	Foreign bool
	// NearEnd is set for the last two objects of a YAML file, which show whether it was cut short.
	NearEnd bool
}

// Field returns the JSON at a path in an object, or nil if there is none.
func Field(object []byte, path ...string) []byte {
	for _, key := range path {
		var fields map[string]rawJSON
		if json.Unmarshal(object, &fields) != nil {
			return nil
		}
		object = fields[key]
	}
	return object
}

// rawJSON is json.RawMessage without the copy. That is safe with json.Unmarshal, as a file's bytes never change.
type rawJSON []byte

func (r *rawJSON) UnmarshalJSON(value []byte) error {
	*r = value
	return nil
}
