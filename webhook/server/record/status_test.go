package record

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

func TestAStatusBelongsToOneGenerationOfOnePolicy(t *testing.T) {
	policy := func(uid types.UID, generation int64) *v1alpha1.UpgradePolicy {
		return &v1alpha1.UpgradePolicy{ObjectMeta: metav1.ObjectMeta{UID: uid, Generation: generation}}
	}
	assert.True(t, sameGeneration(policy("a", 1), policy("a", 1)))
	assert.False(t, sameGeneration(policy("a", 1), policy("a", 2)), "edited")
	assert.False(t, sameGeneration(policy("a", 1), policy("b", 1)), "replaced")
	assert.False(t, sameGeneration(policy("a", 1), nil), "deleted")
	assert.False(t, sameGeneration(nil, policy("a", 1)), "created")
}
