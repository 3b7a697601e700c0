package view

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/kind"
	"github.com/upgrade-guard/upgrade-guard/webhook/engine/nodes"
)

func TestARequestDoesNotWaitForASlowBuildOrTrustAnOldSnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := New(nil, v1alpha1.Enforce, DefaultIntervals())
		v.reflectors.of(nodes.NodeKind.Resource).markVerified(time.Now())
		built := v.build().snapshot
		assert.NotEqual(t, kind.Stale, built.Listings.Coverage(nodes.NodeKind.Resource).Extent)

		v.buildMu.Lock() // The next build never ends.
		time.Sleep(maxSnapshotAge - time.Second)
		_, snapshot := v.View()
		assert.Same(t, built, snapshot)

		time.Sleep(time.Second)
		_, snapshot = v.View()
		assert.Equal(t, kind.Stale, snapshot.Coverage(nodes.NodeKind.Resource).Extent)
	})
}
