package e2e

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

func TestALeaderThatWasFrozenPastItsLeaseWritesNothing(t *testing.T) {
	e := guarded(t, "enforce", Policy(noPolicy))
	e.awaitCondition(v1alpha1.ConditionValid, "AsExpected")

	e.ok(e.guard.Process.Signal(syscall.SIGSTOP))
	defer func() { _ = e.guard.Process.Signal(syscall.SIGCONT) }()
	time.Sleep(15 * time.Second) // This is the duration of the lease.

	// Another replica takes the lease. The policy then changes, so that a leader would have to write a new status.
	e.run(`oc patch lease upgrade-guard -n upgrade-guard --type=merge -p '{"spec":{"holderIdentity":"another","leaseDurationSeconds":3600}}'`)
	e.setPolicy(`{"allowedVersions":"soon"}`)
	before := e.policy()
	e.ok(e.guard.Process.Signal(syscall.SIGCONT))
	e.awaitMetric(`condition{status="False",type="Valid"}`, 1)
	time.Sleep(time.Second) // A write would directly follow the assessment that the metric shows.
	assert.Equal(t, before, e.policy())

	// The replica writes again after it has acquired the lease again.
	e.run("oc delete lease upgrade-guard -n upgrade-guard")
	e.awaitCondition(v1alpha1.ConditionValid, "DoesNotParse")
}
