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

// guardsWebhook is the name of the guard's own ValidatingWebhookConfiguration.
const guardsWebhook = "upgrade-guard"

// foundPolicy is a policy and where it came from.
type foundPolicy struct {
	*v1alpha1.UpgradePolicy
	file string
	// alone is set if the file was named, and holds nothing of a cluster.
	alone bool
}

// checkPolicy refuses a misspelt field, which would try out another policy than its author means, and a manifest that
// an API server would refuse. It accepts an invalid policy that a server has stored, since its valid parts are in force.
func checkPolicy(p *v1alpha1.UpgradePolicy, source []byte, unknownFields []error) error {
	for _, unknown := range unknownFields {
		if !strings.Contains(unknown.Error(), `"status.`) {
			return unknown
		}
	}
	if want := v1alpha1.GroupVersion.String(); p.Kind != "" && p.APIVersion != want {
		return fmt.Errorf("a policy has apiVersion %s, not %q", want, p.APIVersion)
	}
	if isStored(p) {
		return nil
	}
	if hasEmptyMode(source) {
		return errors.New(`a mode is "": choose one, or leave the field out`)
	}
	// After decoding, a null cannot be told from a field that is left out.
	if documents.Field(source, "spec", "allowedVersions") != nil && p.Spec.AllowedVersions == nil {
		return errors.New("spec.allowedVersions is empty: give a range in quotes, or leave the field out")
	}
	return policy.Validate(p)
}

// hasEmptyMode reads a policy's JSON, since after decoding an empty mode cannot be told from one that is left out.
func hasEmptyMode(source []byte) bool {
	var modes struct {
		Spec struct {
			Mode  *string
			Rules []struct{ Mode *string }
		}
	}
	_ = json.Unmarshal(source, &modes) // It has been decoded once already.
	isEmpty := func(mode *string) bool { return mode != nil && *mode == "" }
	for _, rule := range modes.Spec.Rules {
		if isEmpty(rule.Mode) {
			return true
		}
	}
	return isEmpty(modes.Spec.Mode)
}

// policyCoverage tells whether files that hold no policy can be taken to mean that the cluster has none.
func (c *collection) policyCoverage() kind.Coverage {
	coverage := c.listing(cluster.PolicyKind.Resource).Coverage
	if coverage.Extent != kind.Missing || c.of(cluster.PolicyKind.Resource).unsupplied.IsIncomplete() {
		return coverage
	}
	key := objectKey{NamespacedName: types.NamespacedName{Name: guardsWebhook}}
	if _, installed := c.of(cluster.ValidatingWebhookKind.Resource).objects[key]; !installed {
		return kind.Coverage{}
	}
	return kind.Coverage{
		Extent: kind.Missing,
		Why:    "the files show that the guard is installed, but hold no UpgradePolicy, so the default policy was applied",
	}
}

// rank puts a policy that someone wrote to try out above one that the cluster stored.
func (p foundPolicy) rank() int {
	rank := 0
	if !isStored(p) {
		rank += 2
	}
	if p.alone {
		rank++
	}
	return rank
}

func comparePolicies(a, b foundPolicy) int {
	return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(revision(a.ResourceVersion), revision(b.ResourceVersion)))
}

// choosePolicy returns the policy to apply and the cluster's own, if it replaces that. A note says which is applied, unless it is the cluster's.
func (c *collection) choosePolicy() (applied, replaced *v1alpha1.UpgradePolicy, err error) {
	var policies []foundPolicy
	for _, p := range c.policies {
		if p.Name == v1alpha1.PolicyName {
			policies = append(policies, p)
		} else {
			c.passOver(fmt.Sprintf("the policy %q in %s: only the one named %s counts", p.Name, p.file, v1alpha1.PolicyName))
		}
	}
	if len(policies) == 0 {
		return nil, nil, nil
	}
	chosen := slices.MaxFunc(policies, comparePolicies)
	if chosen.alone { // Even if it looks stored, it may have been exported and then edited.
		if err := policy.Validate(chosen.UpgradePolicy); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", chosen.file, err)
		}
	}
	for _, other := range policies {
		if comparePolicies(other, chosen) == 0 && !reflect.DeepEqual(other.Spec, chosen.Spec) {
			return nil, nil, fmt.Errorf("%s and %s hold two different policies; give only the one to apply", chosen.file, other.file)
		}
		isTheClusters := other.rank() < chosen.rank() && (isStored(other) || other.file == c.versionFile().Name)
		if isTheClusters && (replaced == nil || revision(other.ResourceVersion) > revision(replaced.ResourceVersion)) {
			replaced = other.UpgradePolicy
		}
	}
	if chosen.rank() > 0 && chosen.file != c.versionFile().Name {
		c.note("the policy applied is the one in " + chosen.file)
	}
	return chosen.UpgradePolicy, replaced, nil
}
