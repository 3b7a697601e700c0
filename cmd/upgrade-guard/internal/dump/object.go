package dump

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/cluster"
)

// yamlTimestamp matches a JSON string with a time as YAML libraries write it, such as "2025-01-01 00:00:00+00:00".
var yamlTimestamp = regexp.MustCompile(`"(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d:\d\d(?:\.\d+)?) ?(?:Z|UTC|([+-]\d\d):?(\d\d)?(?: UTC)?)?"`)

// object is an object that is read, trimmed at once so that thousands fit in memory.
type object struct {
	item cluster.Item
	// stored is set if it came from an API server.
	stored bool
	// clusterID is set for an object that lasts as long as its cluster, and so tells two clusters apart.
	clusterID string
	heartbeat time.Time
	policy    *v1alpha1.UpgradePolicy
	// source is the object's JSON. It is kept only near the end of a YAML file.
	source []byte
}

// kindsOf returns the declarations of an object's kind. If it names none, a field or the file's path may tell.
func (d *decoder) kindsOf(h header, value []byte) []*cluster.Resource {
	switch {
	case h.Kind != "":
		return d.kinds.declaredAs(h.APIVersion, h.Kind)
	case d.file.place.insights && h.Metadata.Name != "":
		return d.file.place.kinds
	default:
		return d.kinds.where(func(kind *cluster.Resource) bool {
			return kind.Dump.IdentifyingField != nil && field(value, kind.Dump.IdentifyingField...) != nil
		})
	}
}

// selects reports whether a kind's declaration covers an object's namespace and name, and whether the object is worth decoding.
func (d *decoder) selects(kind *cluster.Resource, h header, text []byte) (covered, wanted bool) {
	if !kind.Namespaced && d.kinds.isEssential(kind) { // A wrong name, such as a policy's, has to be reported.
		return true, true
	}
	metadata := &metav1.ObjectMeta{Name: h.Metadata.Name, Namespace: cmp.Or(h.Metadata.Namespace, d.file.place.namespace), Labels: h.Metadata.Labels}
	covered = cluster.Selection{Namespace: kind.Only.Namespace, Name: kind.Only.Name}.Matches(metadata)
	return covered, covered && kind.Only.Matches(metadata) && bytes.Contains(text, []byte(kind.Dump.Marker))
}

// objects decodes one object for each declaration that selects it.
func (d *decoder) objects(kinds []*cluster.Resource, h header, value []byte, at position) ([]entry, error) {
	var entries []entry
	for _, kind := range kinds {
		covered, wanted := d.selects(kind, h, value)
		if !covered {
			continue
		}
		e := entry{kind: kind}
		var err error
		if wanted {
			e.object, err = d.object(kind, h.Metadata.Name, value, at)
		}
		if err != nil && (d.kinds.isEssential(kind) || kind == cluster.SignatureKind.Resource) {
			return nil, d.errorAt(value, at, "%w", err)
		} else if err != nil {
			e.whyPartial = err.Error()
		}
		entries = append(entries, e)
	}
	if entries == nil {
		return []entry{{}}, nil
	}
	return entries, nil
}

func (d *decoder) object(kind *cluster.Resource, name string, value []byte, at position) (*object, error) {
	if name == "" {
		return nil, fmt.Errorf("the %s has no name; the file may be cut short", kind.Kind)
	}
	decoded, err := unmarshal(kind, value)
	if _, badTime := errors.AsType[*time.ParseError](err); badTime {
		decoded, err = unmarshal(kind, yamlTimestamp.ReplaceAllFunc(value, asRFC3339))
	}
	if err != nil {
		return nil, fmt.Errorf("%s %q: %w", kind.Kind, name, err)
	}
	namespace := "" // Kustomize gives a namespace even to objects that have none.
	if kind.Namespaced {
		namespace = cmp.Or(decoded.GetNamespace(), d.file.place.namespace, kind.Only.Namespace)
	}
	decoded.SetNamespace(namespace)

	o := &object{stored: isStored(decoded)}
	if at.nearEnd {
		o.source = value
	}
	switch decoded := decoded.(type) {
	case *v1alpha1.UpgradePolicy:
		o.policy = decoded
	case *configv1.ClusterVersion:
		o.clusterID = cmp.Or(string(decoded.Spec.ClusterID), string(decoded.UID))
	case *configv1.Infrastructure:
		o.clusterID = string(decoded.UID)
	case *mcfgv1.MachineConfigPool:
		if name == cluster.MasterPool {
			o.clusterID = string(decoded.UID)
		}
	case *corev1.Node:
		for _, condition := range decoded.Status.Conditions {
			if condition.LastHeartbeatTime.After(o.heartbeat) {
				o.heartbeat = condition.LastHeartbeatTime.Time
			}
		}
	}
	o.item, err = kind.Trim(decoded)
	return o, err
}

func unmarshal(kind *cluster.Resource, value []byte) (metav1.Object, error) {
	decoded := kind.New()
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

// field returns the JSON at a path in an object, or nil if there is none.
func field(object []byte, path ...string) []byte {
	for _, key := range path {
		var fields map[string]rawJSON
		if json.Unmarshal(object, &fields) != nil {
			return nil
		}
		object = fields[key]
	}
	return object
}
