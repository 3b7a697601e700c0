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

// Manifest is a ClusterVersion as Git holds it.
type Manifest struct {
	// spec stays JSON, since after decoding a field that is left out cannot be told from an empty one.
	spec        []byte
	hasOverride bool
}

// ReadManifest reads the one ClusterVersion in a file, and passes over its other objects.
func ReadManifest(file io.Reader) (*Manifest, error) {
	data, err := documents.Load(documents.AsUTF8(file), -1)
	if err != nil {
		return nil, err
	}
	manifests, err := documents.Decode(documents.NewText(data), manifestFinder{})
	switch {
	case err != nil:
		return nil, err
	case len(manifests) == 0:
		return nil, errors.New("holds no object whose kind is exactly ClusterVersion")
	case len(manifests) > 1:
		return nil, fmt.Errorf("holds %d ClusterVersions; give only the one that would be applied", len(manifests))
	default:
		return manifests[0], nil
	}
}

// appliedTo returns the write that applying the manifest would make.
func (m *Manifest) appliedTo(stored *configv1.ClusterVersion) (policy.Request, error) {
	before, err := json.Marshal(stored.Spec)
	if err != nil {
		return policy.Request{}, err
	}
	after, err := strategicpatch.StrategicMergePatch(before, m.spec, stored.Spec)
	if err != nil {
		return policy.Request{}, err
	}
	write := policy.Request{Stored: stored}
	if err := json.Unmarshal(after, &write.Spec); err != nil {
		return policy.Request{}, err
	}
	// The stored address of the update service is never read, so a manifest that repeats it would seem to change it.
	write.Spec.Upstream = stored.Spec.Upstream
	return write, nil
}

// manifestFinder implements documents.Interpreter.
type manifestFinder struct{}

func (manifestFinder) Glance(documents.Unparsed) documents.Glance[*Manifest] {
	return documents.Glance[*Manifest]{}
}

func (manifestFinder) Opens(list documents.Object) bool { return list.Kind != cluster.VersionKind.Kind }

func (manifestFinder) List(documents.Header, []*Manifest) []*Manifest { return nil }

func (manifestFinder) CheckEnd([]*Manifest) error { return nil }

// Object refuses what an apply would. A misspelt field must not pass for a manifest that asks for nothing.
func (manifestFinder) Object(found documents.Object) ([]*Manifest, error) {
	if found.Kind != cluster.VersionKind.Kind {
		return nil, nil
	}
	if want := configv1.GroupVersion.String(); found.APIVersion != want {
		return nil, fmt.Errorf("a ClusterVersion has apiVersion %s, not %q", want, found.APIVersion)
	}
	if want := cluster.VersionKind.Only.Name; found.Metadata.Name != want {
		return nil, fmt.Errorf("the ClusterVersion has to be named %q, not %q", want, found.Metadata.Name)
	}
	var cv configv1.ClusterVersion
	unknownFields, err := kjson.UnmarshalStrict(found.JSON, &cv, kjson.DisallowUnknownFields)
	if err != nil {
		return nil, err
	}
	for _, unknown := range unknownFields {
		if !strings.Contains(unknown.Error(), `"status.`) { // An apply ignores the status.
			return nil, unknown
		}
	}
	spec := documents.Field(found.JSON, "spec")
	if spec == nil || string(spec) == "null" {
		spec = []byte("{}")
	}
	return []*Manifest{{spec: spec, hasOverride: policy.OverrideIn(cv.Annotations) != policy.Override{}}}, nil
}
