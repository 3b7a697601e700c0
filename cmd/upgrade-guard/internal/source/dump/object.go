package dump

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/documents"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

// yamlTimestamp matches a JSON string with a time as YAML libraries write it, such as "2025-01-01 00:00:00+00:00".
var yamlTimestamp = regexp.MustCompile(`"(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d:\d\d(?:\.\d+)?) ?(?:Z|UTC|([+-]\d\d):?(\d\d)?(?: UTC)?)?"`)

// object is a decoded object. It is trimmed immediately, so that a large cluster fits in memory.
type object struct {
	item kind.Item
	// stored is set if the object came from an API server.
	stored bool
	// clusterID is set for an object that exists as long as its cluster does. Two different IDs mean two different clusters.
	clusterID  string
	heartbeat  time.Time
	lastChange time.Time
	policy     *v1alpha1.UpgradePolicy
}

// newObject decodes and trims an object. folderNamespace is the namespace that the file's path names, if any.
func newObject(resource *kind.Resource, found documents.Object, folderNamespace string) (*object, error) {
	name := found.Metadata.Name
	if name == "" {
		return nil, fmt.Errorf("the %s has no name; the file may be truncated", resource.Kind)
	}
	decoded, err := unmarshal(resource, found.JSON)
	if _, badTime := errors.AsType[*time.ParseError](err); badTime {
		found.JSON = yamlTimestamp.ReplaceAllFunc(found.JSON, asRFC3339)
		decoded, err = unmarshal(resource, found.JSON)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %q: %w", resource.Kind, name, err)
	}
	namespace := "" // Kustomize adds a namespace even to cluster-scoped objects.
	if resource.Namespaced {
		namespace = cmp.Or(decoded.GetNamespace(), folderNamespace, resource.Only.Namespace)
	}
	decoded.SetNamespace(namespace)

	item, err := resource.Trim(decoded)
	if err != nil {
		return nil, err
	}
	result := &object{
		item:       item,
		stored:     isStored(decoded),
		clusterID:  clusterIDOf(decoded),
		heartbeat:  heartbeatOf(decoded),
		lastChange: lastChangeIn(found.JSON, time.Now()),
	}
	if policy, isPolicy := decoded.(*v1alpha1.UpgradePolicy); isPolicy {
		result.policy = policy
	}
	return result, nil
}

// clusterIDOf returns the ID of an object that exists as long as its cluster does. The ID is empty for other objects.
func clusterIDOf(decoded metav1.Object) string {
	switch decoded := decoded.(type) {
	case *configv1.ClusterVersion:
		return cmp.Or(string(decoded.Spec.ClusterID), string(decoded.UID))
	case *configv1.Infrastructure:
		return string(decoded.UID)
	case *mcfgv1.MachineConfigPool:
		if decoded.Name == nodes.MasterPool {
			return string(decoded.UID)
		}
	}
	return ""
}

func unmarshal(resource *kind.Resource, value []byte) (metav1.Object, error) {
	decoded := resource.New()
	policy, isPolicy := decoded.(*v1alpha1.UpgradePolicy)
	if !isPolicy {
		return decoded, kjson.UnmarshalCaseSensitivePreserveInts(value, decoded)
	}
	unknownFields, err := kjson.UnmarshalStrict(value, policy, kjson.DisallowUnknownFields)
	if err != nil {
		return nil, err
	}
	return policy, checkPolicy(policy, value, unknownFields)
}

// asRFC3339 rewrites a match of yamlTimestamp. In YAML, a time without a zone is in UTC.
func asRFC3339(timestamp []byte) []byte {
	part := yamlTimestamp.FindStringSubmatch(string(timestamp))
	return fmt.Appendf(nil, `"%sT%s%s:%s"`, part[1], part[2], cmp.Or(part[3], "+00"), cmp.Or(part[4], "00"))
}

// isStored reports whether an object came from an API server.
func isStored(object metav1.Object) bool {
	return object.GetResourceVersion() != "" || object.GetUID() != "" || !object.GetCreationTimestamp().Time.IsZero()
}
