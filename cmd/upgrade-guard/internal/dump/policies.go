package dump

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

// foundPolicy is a policy and where it came from.
type foundPolicy struct {
	*v1alpha1.UpgradePolicy
	file string
	// alone is set if the file was named, and holds nothing of a cluster.
	alone bool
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

// choosePolicy returns the policy to apply, or nil. It says which that is unless it is simply the cluster's.
func (c *collection) choosePolicy() (*v1alpha1.UpgradePolicy, error) {
	if len(c.policies) == 0 {
		return nil, nil
	}
	chosen := slices.MaxFunc(c.policies, func(a, b foundPolicy) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(resourceVersionOf(a), resourceVersionOf(b)))
	})
	for _, other := range c.policies {
		if other.rank() == chosen.rank() && resourceVersionOf(other) == resourceVersionOf(chosen) && !reflect.DeepEqual(other.Spec, chosen.Spec) {
			return nil, fmt.Errorf("%s and %s hold two different policies; give only the one to apply", chosen.file, other.file)
		}
	}
	if chosen.rank() > 0 && chosen.file != c.entries[versionKey].file {
		c.note("the policy applied is the one in " + chosen.file)
	}
	return chosen.UpgradePolicy, nil
}
