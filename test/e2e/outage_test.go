package e2e

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

const failedCall = `failed calling webhook "clusterversion.upgradeguard.io"`

// repairsPass makes the writes that must work in any state of the guard.
func (e *env) repairsPass(user localcluster.User) {
	e.t.Helper()
	e.runAs(user, "oc adm upgrade --to "+patch)
	assert.Contains(e.t, e.lastAudit(), "failed-open")
	e.runAs(user, patching(`{"spec":{"channel":"fast"}}`))
	e.runAs(user, patching(`{"spec":{"desiredUpdate":{"acceptRisks":[{"name":"SomeRisk"}]}}}`))
	e.runAs(user, "oc adm upgrade --clear")
	cv := e.stored()
	cv.Status.VersionHash += "x"
	e.ok(e.Client.Status().Update(e.t.Context(), cv))
}

func TestWithTheGuardKilled(t *testing.T) {
	e := guarded(t, "enforce", stranded)
	junior, senior := e.updater("junior"), e.updater("senior", "upgrade-guard-override")
	e.guard.Kill()
	e.repairsPass(junior)

	for name, merge := range map[string]string{
		"a minor update":                         request(minor),
		"a minor with the same prefix":           request("4.180.1"),
		"an earlier minor":                       request("4.17.9"),
		"an earlier patch":                       request("4.18.9"),
		"a candidate of the current release":     request(current + "-rc.1"),
		"an earlier patch without override-from": overriding("4.18.9", "4.18.9", "all", "why"),
		"an earlier minor without override-from": overriding("4.17.9", "4.17.9", "all", "why"),
		"an image without a version":             `{"spec":{"desiredUpdate":{"version":"","image":"` + Image(patch) + `"}}}`,
		"an override of one rule":                overriding(minor, minor, "unpooled-nodes", "why"),
		"an override for another target":         overriding(minor, "4.19.8", "all", "why"),
		"an override without a reason":           overriding(minor, minor, "all", " "),
	} {
		e.step("refuses "+name, func(e *env) {
			e.refused(senior, patching(merge), failedCall)
		})
	}
	e.refused(junior, patching(overriding(minor, minor, "all", "why")), failedCall)
	e.refused(junior, patching(overriding(patch, minor, "all", "why")), failedCall)

	const annotate = "oc annotate clusterversion version --overwrite upgradeguard.io/override=" + minor +
		" upgradeguard.io/override-rules=all upgradeguard.io/override-reason=emergency"
	e.refused(junior, annotate, failedCall)
	e.runAs(senior, annotate)
	e.refused(junior, "oc adm upgrade --to "+minor, failedCall)
	e.runAs(senior, "oc adm upgrade --to "+minor)
	assert.Equal(t, "repair.clusterversion.upgradeguard.io", e.lastAudit()["failed-open"])

	e.runAs(senior, "oc annotate clusterversion version --overwrite upgradeguard.io/override=4.18.9 upgradeguard.io/override-from="+current)
	e.runAs(senior, patching(request("4.18.9")))

	e.run("oc delete validatingwebhookconfiguration upgrade-guard")
	e.awaitAdmission("4.20.2")
}

func TestWithTheGuardHung(t *testing.T) {
	e := guarded(t, "enforce", stranded)
	e.ok(e.guard.Process.Signal(syscall.SIGSTOP))
	assert.Regexp(t, `timeout=5s": .*(deadline exceeded|Timeout)`, e.refused(e.Admin, "oc adm upgrade --to "+minor, failedCall))
	e.repairsPass(e.updater("junior"))
	e.run(patching(overriding(minor, minor, "all", "emergency")))
	assert.Contains(t, e.lastAudit(), "failed-open")
}

func TestWithTheGuardDownInTheAuditProfile(t *testing.T) {
	e := guarded(t, "audit", stranded)
	junior := e.updater("junior")
	e.ok(e.guard.Process.Signal(syscall.SIGSTOP))
	e.runAs(junior, "oc adm upgrade --to "+minor)
	e.guard.Kill()
	e.runAs(junior, patching(overriding("4.20.2", "4.20.2", "downgrade", "why")))
	assert.Contains(t, e.lastAudit(), "failed-open")
	e.repairsPass(junior)
}

// blindUntilPermissionsReturn checks a guard that cannot read the cluster, whose only fault is two stranded nodes.
func (e *env) blindUntilPermissionsReturn() {
	e.t.Helper()
	e.awaitDenial("upgrade-guard cannot read nodes: nodes is forbidden")
	e.awaitDenial("Not checked (allowed-versions")
	assert.EqualValues(e.t, 1, e.metric("view_stale"))
	e.refused(e.Admin, patching(request("4.18.9")), "[downgrade]")
	assert.Contains(e.t, e.run("oc adm upgrade --to "+patch), "Warning: Not checked (")
	e.run(patching(overriding(minor, minor, "all", "emergency"), "--dry-run=server"))
	e.ok(e.guard.AwaitReady(e.t.Context()))

	e.ok(e.Install(e.t.Context(), "enforce"))
	e.awaitDenial(strandedNodes)
	e.awaitMetric("view_stale", 0) // Each kind recovers at its own next try.
}

func TestStartingWithoutPermissions(t *testing.T) {
	e := installed(t, "enforce", New(current, offers, stranded))
	e.run("oc delete clusterrolebinding upgrade-guard-read")
	e.awaitOutput("oc auth can-i list nodes --as=system:serviceaccount:upgrade-guard:upgrade-guard", "no\n")
	e.guard = e.launchGuard(shortIntervals)
	e.await(func() error {
		_, err := e.guard.Get(t.Context(), "http://"+e.guard.Health+"/healthz", "")
		return err
	})
	_, err := e.guard.Get(t.Context(), "http://"+e.guard.Health+"/readyz", "")
	assert.ErrorContains(t, err, "500")
	e.ok(e.guard.AwaitReady(t.Context()))
	e.blindUntilPermissionsReturn()
}

func TestWithPermissionsRevoked(t *testing.T) {
	e := installed(t, "enforce", New(current, offers, stranded))
	e.guard = e.startGuard(shortIntervals)
	e.run("oc delete clusterrolebinding upgrade-guard-read upgrade-guard-write")
	e.blindUntilPermissionsReturn()
}

func TestWithNoPoolAPI(t *testing.T) {
	t.Parallel()
	c, err := localcluster.Start(t.Context(), localcluster.Options{NoPoolAPI: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Stop()) })
	e := &env{Cluster: c, t: t}
	e.ok(e.Install(t.Context(), "enforce"))
	e.ok(e.Load(t.Context(), New(current, offers, NoPool("master"), NoPool("worker"), Policy(noPolicy))))
	e.guard = e.startGuard()
	const why = "the cluster has no API for machineconfigpools.machineconfiguration.openshift.io."
	const notice = "Not checked (unpooled-nodes, stalled-pool, blocked-drain): " + why
	output := e.run("oc adm upgrade --to " + minor)
	assert.Contains(t, output, "Warning: "+notice)
	assert.Contains(t, output, "Warning: Skipped (paused-pool): "+why)
	e.awaitCondition(v1alpha1.ConditionNextMinorAllowed, "NotChecked")
	assert.Equal(t, 1, strings.Count(e.guard.Log(), notice))
}
