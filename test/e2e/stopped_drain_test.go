package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

func TestAStoppedDrainRefusesTheNextMinorAndLetsAPatchThroughAFreeze(t *testing.T) {
	const repair = "4.18.22"
	e := guarded(t, "enforce", Offer(repair, minor), Nodes("worker", 1, Draining(25*time.Minute)),
		Policy(v1alpha1.UpgradePolicySpec{Freezes: []v1alpha1.Freeze{{From: "2020-01-01T00:00:00Z", Until: "2120-01-01T00:00:00Z"}}}))
	e.requireOC()
	e.awaitDenial("[maintenance-window]")
	e.refused(e.Admin, "oc adm upgrade --to "+repair, "[maintenance-window]")

	e.add(Workload("shop/web", "min=1", On("master-0", "worker-0"), Unready))
	e.awaitDenial("[blocked-drain]")
	refusal := e.refused(e.Admin, "oc adm upgrade --to "+minor, "has stopped at the drain of 1 node (worker-0)")
	assert.Contains(t, refusal, "Pod shop/web-1 is still on the node.")

	admitted := e.run("oc adm upgrade --to " + repair)
	assert.Contains(t, admitted, "Warning: [maintenance-window]")
	assert.Contains(t, admitted, "Warning: [blocked-drain]")
	assert.Equal(t, repair, e.stored().Spec.DesiredUpdate.Version)
}
