package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

const (
	setOverride = "oc annotate clusterversion version --overwrite upgradeguard.io/override=" + minor +
		" upgradeguard.io/override-rules=unpooled-nodes upgradeguard.io/override-reason=CHG-1"
	removeOverride = "oc annotate clusterversion version upgradeguard.io/override- upgradeguard.io/override-rules- upgradeguard.io/override-reason-"
)

var twoPeople = Policy(v1alpha1.UpgradePolicySpec{TwoPersonOverrides: true})

// awaitAudit waits until the last write in the audit log has these annotations. The API server logs a write after it has answered.
func (e *env) awaitAudit(want map[string]string) {
	e.t.Helper()
	e.await(func() error {
		got := e.lastAudit()
		for key, value := range want {
			if got[key] != value {
				return fmt.Errorf("the audit annotation %s is not %q: %v", key, value, got)
			}
		}
		return nil
	})
}

func TestAnOverrideNeedsTwoPeople(t *testing.T) {
	e := guarded(t, "enforce", stranded, twoPeople)
	other := e.startGuard()
	oncall, approver := e.updater("oncall"), e.updater("approver", "upgrade-guard-override")
	try := patching(request(minor), "--dry-run=server")

	e.refused(oncall, try, "A different user then requests the update")
	e.refused(approver, patching(overriding(minor, minor, "all", "alone")), "both sets the override and asks for the update")
	e.runAs(approver, setOverride+" --dry-run=server")
	require.Nil(t, e.policy().Status.Override)

	assert.Contains(t, e.runAs(approver, setOverride), "another user must request the update")
	for _, replica := range []*localcluster.Guard{e.guard, other} {
		review := Review(e.stored(), Requesting(To(minor)))
		review.Request.DryRun = new(true)
		response, err := replica.Ask(t.Context(), JSON(review))
		e.ok(err)
		assert.True(t, response.Allowed)
		assert.Equal(t, "approver", response.AuditAnnotations["approved-by"])
	}
	e.awaitAudit(map[string]string{"override-target": minor, "override-rules": "unpooled-nodes", "override-reason": "CHG-1"})
	approval := e.policy().Status.Override
	require.NotNil(t, approval)
	assert.Equal(t, []string{minor, "unpooled-nodes", "CHG-1", "approver"}, []string{approval.Target, approval.Rules, approval.Reason, approval.User})
	e.refused(approver, try, `user "approver" approved this override`)

	const amend = "oc annotate clusterversion version --overwrite upgradeguard.io/override-reason=CHG-2"
	e.refused(oncall, amend, "does not have permission to override")
	e.run(amend)
	e.refused(e.Admin, try, `user "admin" approved this override`)

	e.guard.Stop()
	other.Stop()
	e.guard = e.startGuard()
	e.runAs(oncall, "oc adm upgrade --to "+minor)
	e.awaitAudit(map[string]string{"target": minor, "approved-by": "admin", "override-reason": "CHG-2"})
	e.awaitOutput("oc get upgradepolicy cluster -o jsonpath='{.status.recent[0].user} {.status.recent[0].approvedBy} {.status.recent[0].policyGeneration}'", "oncall admin 1")

	file := e.file([]byte(`{"apiVersion":"upgradeguard.io/v1alpha1","kind":"UpgradePolicy","metadata":{"name":"cluster"},"spec":{"twoPersonOverrides":true}}`))
	e.run("upgrade-guard check --to " + patch + " -f " + file)
	assert.NotRegexp(t, `oncall|"admin"|: admin\b`, e.run("upgrade-guard collect"))
}

func TestAnApprovalDoesNotOutliveItsOverride(t *testing.T) {
	e := guarded(t, "enforce", stranded, twoPeople)
	oncall := e.updater("oncall")
	try := patching(request(minor), "--dry-run=server")
	e.run(setOverride)
	e.runAs(oncall, patching(`{"metadata":{"labels":{"ticket":"CHG-1"}}}`))
	e.runAs(oncall, try)

	e.guard.Stop()
	// The API server dates writes in whole seconds.
	time.Sleep(time.Until(e.policy().Status.Override.Time.Add(time.Second)))
	e.run(removeOverride + " && " + setOverride)
	e.guard = e.startGuard()
	e.refused(oncall, try, "no approval is recorded")

	e.guard.Stop()
	e.run(removeOverride)
	stored := e.policy()
	stored.Status.Override.Time = metav1.NewTime(time.Now().Add(-time.Hour))
	e.ok(e.Client.Status().Update(t.Context(), stored))
	e.guard = e.startGuard()
	e.awaitOutput("oc get upgradepolicy cluster -o jsonpath='<{.status.override}>'", "<>")

	// One user can still use the emergency path while the guard is down.
	e.guard.Stop()
	e.run(patching(overriding(minor, minor, "all", "emergency")))
}

func TestEachChangeToThePolicyLeavesOneEvent(t *testing.T) {
	e := guarded(t, "enforce", Policy(noPolicy))
	other := e.startGuard()
	uid := e.policy().UID
	const events = "oc get events -n default --field-selector reason=PolicyChanged"
	e.awaitCondition(v1alpha1.ConditionValid, "AsExpected")
	e.setPolicy(`{"forbidForce":true,"allowedVersions":"<5"}`)
	e.awaitCondition(v1alpha1.ConditionValid, "AsExpected")

	e.guard.Stop()
	other.Stop()
	e.setPolicy(`{"forbidForce":null}`)
	e.guard = e.startGuard()
	e.awaitOutput(events, "generation 2 to 3")
	e.run("oc delete upgradepolicy cluster")
	e.awaitOutput(events, "was deleted")

	var list corev1.EventList
	e.ok(e.Client.List(t.Context(), &list, client.MatchingFields{"involvedObject.uid": string(uid)}))
	var messages []string
	for _, event := range list.Items {
		messages = append(messages, event.Message)
	}
	assert.ElementsMatch(t, []string{
		"The UpgradePolicy was changed from generation 1 to 2; changed fields: spec.allowedVersions, spec.forbidForce",
		"The UpgradePolicy was changed from generation 2 to 3; changed fields: spec.forbidForce",
		"The UpgradePolicy was deleted; removed fields: spec.allowedVersions",
	}, messages)
}
