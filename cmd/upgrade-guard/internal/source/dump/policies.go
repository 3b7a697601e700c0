package dump

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/upgrade-guard/upgrade-guard/cmd/upgrade-guard/internal/source/documents"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/cluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/policy"
)

// guardWebhookName is the name of the guard's own ValidatingWebhookConfiguration.
const guardWebhookName = "upgrade-guard"

// foundPolicy is a policy and where it came from.
type foundPolicy struct {
	*v1alpha1.UpgradePolicy
	file string
	// standalone is set if the user passed the file explicitly, and the file is not a dump of a cluster.
	standalone bool
}

// checkPolicy rejects a misspelled field, because the policy would not do what its author intends. It also rejects a manifest that
// an API server would reject. It accepts an invalid policy that a server has stored, because the valid parts of that policy are in effect.
func checkPolicy(p *v1alpha1.UpgradePolicy, source []byte, unknownFields []error) error {
	for _, unknown := range unknownFields {
		if !strings.Contains(unknown.Error(), `"status.`) {
			return unknown
		}
	}
	if want := v1alpha1.GroupVersion.String(); p.Kind != "" && p.APIVersion != want {
		return fmt.Errorf("the policy must have apiVersion %s, not %q", want, p.APIVersion)
	}
	if isStored(p) {
		return nil
	}
	if hasEmptyMode(source) {
		return errors.New(`a mode field is empty; set a mode or remove the field`)
	}
	// After decoding, a null field looks the same as an omitted field.
	if documents.Field(source, "spec", "allowedVersions") != nil && p.Spec.AllowedVersions == nil {
		return errors.New("spec.allowedVersions is empty; set a version range in quotes or remove the field")
	}
	return policy.Validate(p)
}

// hasEmptyMode reads a policy's JSON, because an empty mode looks the same as an omitted mode after decoding.
func hasEmptyMode(source []byte) bool {
	var modes struct {
		Spec struct {
			Mode  *string
			Rules []struct{ Mode *string }
		}
	}
	_ = json.Unmarshal(source, &modes) // The same JSON has already been decoded successfully.
	isEmpty := func(mode *string) bool { return mode != nil && *mode == "" }
	for _, rule := range modes.Spec.Rules {
		if isEmpty(rule.Mode) {
			return true
		}
	}
	return isEmpty(modes.Spec.Mode)
}

// policyCoverage reports whether the absence of a policy in the files means that the cluster has no policy.
func (c *collection) policyCoverage() kind.Coverage {
	coverage := c.listing(cluster.PolicyKind.Resource).Coverage
	if coverage.Extent != kind.Missing || c.of(cluster.PolicyKind.Resource).notCollected.IsIncomplete() {
		return coverage
	}
	key := objectKey{NamespacedName: types.NamespacedName{Name: guardWebhookName}}
	if _, installed := c.of(cluster.ValidatingWebhookKind.Resource).objects[key]; !installed {
		return kind.Coverage{}
	}
	return kind.Coverage{
		Extent: kind.Missing,
		Why:    "the files show that the guard is installed but contain no UpgradePolicy, so the default policy was applied",
	}
}

// rank gives a policy that the user wants to try out precedence over a policy that the cluster stored.
func (p foundPolicy) rank() int {
	rank := 0
	if !isStored(p) {
		rank += 2
	}
	if p.standalone {
		rank++
	}
	return rank
}

func comparePolicies(a, b foundPolicy) int {
	return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(revision(a.ResourceVersion), revision(b.ResourceVersion)))
}

// choosePolicy returns the policy to apply and, if that is a policy to try out, the cluster's own policy that it replaces.
// A note names the file of the applied policy, unless the policy is the cluster's own.
func (c *collection) choosePolicy() (applied, replaced *v1alpha1.UpgradePolicy, err error) {
	var policies []foundPolicy
	for _, p := range c.policies {
		if p.Name == v1alpha1.PolicyName {
			policies = append(policies, p)
		} else {
			c.noteSkipped(fmt.Sprintf("the policy %q in %s: only the policy named %s is used", p.Name, p.file, v1alpha1.PolicyName))
		}
	}
	if len(policies) == 0 {
		return nil, nil, nil
	}
	chosen := slices.MaxFunc(policies, comparePolicies)
	if chosen.standalone { // Even a policy that looks stored may have been exported and then edited.
		if err := policy.Validate(chosen.UpgradePolicy); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", chosen.file, err)
		}
	}
	for _, other := range policies {
		if comparePolicies(other, chosen) == 0 && !reflect.DeepEqual(other.Spec, chosen.Spec) {
			return nil, nil, fmt.Errorf("%s and %s contain two different policies; pass only the policy that you want to apply", chosen.file, other.file)
		}
		isClusterPolicy := other.rank() < chosen.rank() && (isStored(other) || other.file == c.versionFile().Name)
		if isClusterPolicy && (replaced == nil || revision(other.ResourceVersion) > revision(replaced.ResourceVersion)) {
			replaced = other.UpgradePolicy
		}
	}
	if chosen.rank() > 0 && chosen.file != c.versionFile().Name {
		c.note("using the policy in " + chosen.file)
	}
	return chosen.UpgradePolicy, replaced, nil
}
