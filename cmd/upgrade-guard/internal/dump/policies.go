package dump

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/policy"
)

type withMode struct{ Mode *string }

// foundPolicy is a policy and where it came from.
type foundPolicy struct {
	*v1alpha1.UpgradePolicy
	file string
	// alone is set if the file was named, and holds nothing of a cluster.
	alone bool
}

// checkPolicy refuses a misspelt field, which would try out another policy than its author means, and a manifest that
// an API server would refuse. An invalid policy that a server has stored is in force all the same, less its faults.
func checkPolicy(p *v1alpha1.UpgradePolicy, source []byte, unknownFields []error) error {
	if i := slices.IndexFunc(unknownFields, func(e error) bool { return !strings.Contains(e.Error(), `"status.`) }); i >= 0 {
		return unknownFields[i]
	}
	if want := v1alpha1.GroupVersion.String(); p.Kind != "" && p.APIVersion != want {
		return fmt.Errorf("a policy has apiVersion %s, not %q", want, p.APIVersion)
	}
	if isStored(p) {
		return nil
	}
	// Once decoded, an empty mode cannot be told from one that is left out.
	var modes struct {
		Spec struct {
			withMode
			Rules []withMode
		}
	}
	_ = json.Unmarshal(source, &modes) // It has been decoded once already.
	if slices.ContainsFunc(append(modes.Spec.Rules, modes.Spec.withMode), func(m withMode) bool { return m.Mode != nil && *m.Mode == "" }) {
		return errors.New(`a mode is "": choose one, or leave the field out`)
	}
	return policy.Validate(p)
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
	if err := policy.Validate(chosen.UpgradePolicy); err != nil && chosen.alone { // It may have been exported, and then edited.
		return nil, nil, fmt.Errorf("%s: %w", chosen.file, err)
	}
	for _, other := range policies {
		if comparePolicies(other, chosen) == 0 && !reflect.DeepEqual(other.Spec, chosen.Spec) {
			return nil, nil, fmt.Errorf("%s and %s hold two different policies; give only the one to apply", chosen.file, other.file)
		}
		isTheClusters := other.rank() < chosen.rank() && (isStored(other) || other.file == c.version().Name)
		if isTheClusters && (replaced == nil || revision(other.ResourceVersion) > revision(replaced.ResourceVersion)) {
			replaced = other.UpgradePolicy
		}
	}
	if chosen.rank() > 0 && chosen.file != c.version().Name {
		c.note("the policy applied is the one in " + chosen.file)
	}
	return chosen.UpgradePolicy, replaced, nil
}
