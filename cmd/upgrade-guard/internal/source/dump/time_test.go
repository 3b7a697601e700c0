package dump

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADumpWithNoNodeIsDatedByItsNewestPastTimestamp(t *testing.T) {
	got, err := tree{"a.yaml": []byte(`apiVersion: upgradeguard.io/v1alpha1
kind: UpgradePolicy
metadata: {name: cluster, creationTimestamp: "2022-01-01T00:00:00Z"}
---
kind: ClusterOperator
metadata: {name: a, creationTimestamp: "2020-01-01T00:00:00Z", deletionTimestamp: "2021-01-01T00:00:00Z"}
status:
  conditions:
  - lastTransitionTime: "2020-06-01T00:00:00Z"
  - lastTransitionTime: "2999-01-01T00:00:00Z"
`)}.read(t)
	require.NoError(t, err)
	assert.Equal(t, "2020-06-01T00:00:00Z", got.Time.UTC().Format(time.RFC3339))
}
