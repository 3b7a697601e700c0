package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/documents"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
)

// acmGroup is the API group of the policies of Advanced Cluster Management (ACM).
const acmGroup = "policy.open-cluster-management.io"

// acmPolicy has the fields of a Policy and of a ConfigurationPolicy that hold other objects.
type acmPolicy struct {
	Spec struct {
		PolicyTemplates []acmTemplate `json:"policy-templates"`
		ObjectTemplates []acmTemplate `json:"object-templates"`
		// Raw is the YAML of a list of object templates.
		Raw string `json:"object-templates-raw"`
	} `json:"spec"`
}

type acmTemplate struct {
	ComplianceType   string          `json:"complianceType"`
	ObjectDefinition json.RawMessage `json:"objectDefinition"`
}

var errACMTemplate = errors.New("the ClusterVersion in the ACM policy uses a template with {{ }}, which only ACM can resolve. Pass the resolved manifest")

func isACMPolicy(object documents.Object) bool {
	gvk := schema.FromAPIVersionAndKind(object.APIVersion, object.Kind)
	return gvk.Group == acmGroup && (gvk.Kind == "Policy" || gvk.Kind == "ConfigurationPolicy")
}

// objectsInACMPolicy returns the ClusterVersions that an ACM policy would write, and the policies that it contains.
func objectsInACMPolicy(object documents.Object) ([]documents.Object, error) {
	var policy acmPolicy
	if err := json.Unmarshal(object.JSON, &policy); err != nil {
		return nil, err
	}
	templates := slices.Concat(policy.Spec.PolicyTemplates, policy.Spec.ObjectTemplates)
	if raw := policy.Spec.Raw; strings.Contains(raw, cluster.VersionKind.Kind) {
		var parsed []acmTemplate
		if strings.Contains(raw, "{{") {
			return nil, errACMTemplate
		}
		if err := yaml.Unmarshal([]byte(raw), &parsed); err != nil {
			return nil, fmt.Errorf("object-templates-raw: %w", err)
		}
		templates = append(templates, parsed...)
	}

	var objects []documents.Object
	for _, template := range templates {
		inner := documents.Object{JSON: template.ObjectDefinition}
		if json.Unmarshal(inner.JSON, &inner.Header) != nil {
			continue // This is not a Kubernetes object, so it is not a ClusterVersion either.
		}
		isVersion := inner.Kind == cluster.VersionKind.Kind
		switch {
		case isACMPolicy(inner):
		case !isVersion || documents.Field(inner.JSON, "spec") == nil: // A template with only a status checks the cluster, and writes nothing.
			continue
		case strings.EqualFold(template.ComplianceType, "mustnothave"):
			return nil, errors.New("the ACM policy has the complianceType mustnothave for the ClusterVersion, so it does not request an update")
		case strings.Contains(string(inner.JSON), "{{"):
			return nil, errACMTemplate
		}
		objects = append(objects, inner)
	}
	return objects, nil
}
