package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	kjson "sigs.k8s.io/json"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/documents"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

// Manifest is a ClusterVersion as it is stored in Git.
type Manifest struct {
	// specs are applied in order. They stay JSON, because an omitted field looks the same as an empty field after decoding.
	specs       [][]byte
	hasOverride bool
	hasRequest  bool
	isInACM     bool
}

// ReadManifest reads the single ClusterVersion in a file, which may be inside an ACM policy. It ignores the file's other objects.
func ReadManifest(file io.Reader) (*Manifest, error) {
	text, err := documents.Read(documents.AsUTF8(file))
	if err != nil {
		return nil, err
	}
	objects, err := documents.Parse(text)
	if err != nil {
		return nil, err
	}
	manifests, err := manifestsIn(objects, 0)
	switch {
	case err != nil:
		return nil, err
	case len(manifests) == 0:
		return nil, errors.New("the file contains no object whose kind is exactly ClusterVersion, and no ACM policy that writes one")
	case len(manifests) > 1:
		return combine(manifests)
	default:
		return manifests[0], nil
	}
}

// combine joins the templates of ACM policies, such as one that sets the channel and one that requests the update.
// ACM merges each template into the stored object, whereas a second plain manifest would replace the first.
func combine(manifests []*Manifest) (*Manifest, error) {
	var all Manifest
	for _, m := range manifests {
		if !m.isInACM || (m.hasRequest && all.hasRequest) {
			return nil, fmt.Errorf("the file contains %d ClusterVersions; pass only the ClusterVersion that would be applied", len(manifests))
		}
		all.specs = append(all.specs, m.specs...)
		all.hasOverride = all.hasOverride || m.hasOverride
		all.hasRequest = all.hasRequest || m.hasRequest
	}
	return &all, nil
}

// appliedTo returns the write that applying the manifest would make.
func (m *Manifest) appliedTo(stored *configv1.ClusterVersion) (policy.Request, error) {
	merged, err := json.Marshal(stored.Spec)
	if err != nil {
		return policy.Request{}, err
	}
	for _, spec := range m.specs {
		if merged, err = strategicpatch.StrategicMergePatch(merged, spec, stored.Spec); err != nil {
			return policy.Request{}, err
		}
	}
	write := policy.Request{Stored: stored}
	if err := json.Unmarshal(merged, &write.Spec); err != nil {
		return policy.Request{}, err
	}
	write.Spec.Upstream = cluster.UpstreamDigest(write.Spec.Upstream)
	return write, nil
}

// maxDepth is enough for a ConfigurationPolicy in a Policy in a list, with room to spare.
const maxDepth = 8

// manifestsIn decodes the ClusterVersions among the objects, including those in lists and in ACM policies.
func manifestsIn(objects []documents.Object, depth int) ([]*Manifest, error) {
	var manifests []*Manifest
	for _, object := range objects {
		found, err := manifestsOf(object, depth)
		if err != nil && depth == 0 && !object.IsList {
			err = object.WithLine(err)
		}
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, found...)
	}
	return manifests, nil
}

func manifestsOf(object documents.Object, depth int) ([]*Manifest, error) {
	switch {
	case depth > maxDepth:
		return nil, fmt.Errorf("ACM policies are nested more than %d deep", maxDepth)
	case object.Kind == cluster.VersionKind.Kind:
		manifest, err := decodeManifest(object)
		return []*Manifest{manifest}, err
	case isACMPolicy(object):
		inner, err := objectsInACMPolicy(object)
		if err != nil {
			return nil, err
		}
		manifests, err := manifestsIn(inner, depth+1)
		for _, m := range manifests {
			m.isInACM = true
		}
		return manifests, err
	default:
		return manifestsIn(object.Items, depth)
	}
}

// decodeManifest rejects what oc apply would reject. Otherwise a manifest with a misspelled field would seem to request no update.
func decodeManifest(found documents.Object) (*Manifest, error) {
	if want := configv1.GroupVersion.String(); found.APIVersion != want {
		return nil, fmt.Errorf("the ClusterVersion must have apiVersion %s, not %q", want, found.APIVersion)
	}
	if want := cluster.VersionKind.Only.Name; found.Metadata.Name != want {
		return nil, fmt.Errorf("the ClusterVersion must be named %q, not %q", want, found.Metadata.Name)
	}
	var cv configv1.ClusterVersion
	unknownFields, err := kjson.UnmarshalStrict(found.JSON, &cv, kjson.DisallowUnknownFields)
	if err != nil {
		return nil, err
	}
	for _, unknown := range unknownFields {
		if !strings.Contains(unknown.Error(), `"status.`) { // oc apply ignores the status.
			return nil, unknown
		}
	}
	spec := documents.Field(found.JSON, "spec")
	if spec == nil || string(spec) == "null" {
		spec = []byte("{}")
	}
	return &Manifest{
		specs:       [][]byte{spec},
		hasOverride: policy.OverrideIn(cv.Annotations) != policy.Override{},
		hasRequest:  cv.Spec.DesiredUpdate != nil,
	}, nil
}
