package e2e

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/upgrade-guard/upgrade-guard/test/fixture"
	"github.com/upgrade-guard/upgrade-guard/test/localcluster"
	"github.com/upgrade-guard/upgrade-guard/webhook/api/v1alpha1"
)

// lastAudit returns the annotations of the last write in the audit log, by the last part of their keys.
func (e *env) lastAudit() map[string]string {
	e.t.Helper()
	events, err := e.AuditLog()
	e.ok(err)
	annotations := map[string]string{}
	for key, value := range events[len(events)-1].Annotations {
		if strings.HasPrefix(key, "failed-open.") {
			key = "failed-open"
		}
		annotations[path.Base(key)] = value
	}
	return annotations
}

// awaitEvents returns the reasons and messages of the Events on the ClusterVersion, once there are enough.
func (e *env) awaitEvents(count int) []string {
	e.t.Helper()
	var events corev1.EventList
	e.await(func() error {
		e.ok(e.Client.List(e.t.Context(), &events, client.MatchingFields{"involvedObject.uid": string(e.stored().UID)}))
		if len(events.Items) < count {
			return fmt.Errorf("only %d Events", len(events.Items))
		}
		return nil
	})
	var lines []string
	for _, event := range events.Items {
		lines = append(lines, event.Reason+": "+event.Message)
	}
	return lines
}

func TestAnOverrideNeedsPermissionAndIsRecorded(t *testing.T) {
	e := guarded(t, "enforce", stranded, Policy(noPolicy))
	junior, senior := e.updater("junior"), e.updater("senior", "upgrade-guard-override")
	const update, lacksPermission = "oc adm upgrade --to " + minor, `user "junior" does not have permission to override`

	commands := localcluster.PrintedCommands(e.refused(junior, update, "[unpooled-nodes]"))
	assert.Subset(t, e.lastAudit(), map[string]string{"verdict": "deny", "rules": "unpooled-nodes"})
	override := strings.Replace(commands[len(commands)-1], "'...'", "'scrapped on Friday'", 1)
	e.refused(junior, override, lacksPermission)
	e.runAs(senior, override)
	e.refused(junior, update, "The override on the ClusterVersion is ignored: "+lacksPermission)
	e.refused(senior, patching(request("4.19.8"), "--dry-run=server"), `the override is for "4.19.7"`)

	assert.Contains(t, e.runAs(senior, update), "Warning: [unpooled-nodes] OVERRIDDEN: ")
	assert.Subset(t, e.lastAudit(), map[string]string{"verdict": "warn", "rules": "unpooled-nodes", "override-reason": "scrapped on Friday"})
	assert.ElementsMatch(t, []string{
		"UpdateDenied: The update to 4.19.7, requested by junior, was denied; blocked by: unpooled-nodes",
		"OverrideSet: An override was set by senior; reason: scrapped on Friday; target: 4.19.7; rules: unpooled-nodes",
		"UpdateOverridden: The update to 4.19.7, requested by senior, was admitted under an override (scrapped on Friday); overridden: unpooled-nodes; approved by: senior",
	}, e.awaitEvents(3))
	recent := e.policy().Status.Recent
	require.Len(t, recent, 2)
	assert.Equal(t, v1alpha1.Decision{
		Time:             recent[0].Time,
		User:             "senior",
		Target:           minor,
		Verdict:          v1alpha1.Warn,
		Rules:            []string{"unpooled-nodes"},
		Overridden:       []string{"unpooled-nodes"},
		OverrideReason:   "scrapped on Friday",
		ApprovedBy:       "senior",
		PolicyGeneration: 1,
	}, recent[0])
	assert.Equal(t, []string{"unpooled-nodes"}, recent[1].BlockedBy)
	assert.Contains(t, e.guard.Log(), `"msg":"An override was set","user":"senior","target":"4.19.7","rules":"unpooled-nodes","overrideReason":"scrapped on Friday"`)
	assert.Contains(t, e.guard.Log(), `"user":"senior","target":"4.19.7","verdict":"warn","rules":"unpooled-nodes","wouldDeny":false,"overrideReason":"scrapped on Friday"`)
	assert.EqualValues(t, 1, e.metric("overrides_total"))

	// While the guard is down, the permission alone decides who may set an override.
	e.guard.Stop()
	const change = "oc annotate clusterversion version --overwrite upgradeguard.io/override-reason=another"
	e.refused(junior, change, failedCall)
	e.runAs(senior, change)
}

func TestRetriesAndDryRunsFloodNothing(t *testing.T) {
	e := guarded(t, "enforce", stranded, Policy(noPolicy))
	other := e.startGuard()
	retry := JSON(Review(e.stored(), Requesting(To(minor))))
	for range 50 {
		for _, replica := range []*localcluster.Guard{e.guard, other} {
			_, err := replica.Post(t.Context(), retry)
			e.ok(err)
		}
	}
	assert.EqualValues(t, 50, e.metric(`verdicts_total{verdict="deny"}`))
	e.refused(e.Admin, patching(request("4.20.2"), "--dry-run=server"), "[minor-skip]")

	// A replica writes all that it has queued before it ends.
	e.guard.Stop()
	other.Stop()
	assert.Len(t, e.awaitEvents(1), 1)
	assert.Len(t, e.policy().Status.Recent, 1)
	assert.Equal(t, 1, strings.Count(e.guard.Log(), "Judged an update"))
	assert.Equal(t, 1, strings.Count(other.Log(), "Judged an update"))
	assert.Contains(t, e.guard.Log()+other.Log(), `"msg":"Judged a dry run","user":"admin","target":"4.20.2","verdict":"deny"`)
}

func TestARecordThatCannotBeWrittenChangesNoVerdictAndIsTriedAgain(t *testing.T) {
	e := guarded(t, "enforce", stranded, Policy(noPolicy))
	e.run("oc delete clusterrolebinding upgrade-guard-write && oc delete rolebinding upgrade-guard-events -n default")
	e.awaitOutput("oc auth can-i create events -n default --as=system:serviceaccount:upgrade-guard:upgrade-guard", "no\n")
	e.refused(e.Admin, "oc adm upgrade --to "+minor, "[unpooled-nodes]")
	e.awaitMetric("record_failures_total", 2)
	assert.Contains(t, e.guard.Log(), "Judged an update")

	e.run("oc create clusterrolebinding restored --clusterrole=cluster-admin --serviceaccount=upgrade-guard:upgrade-guard")
	e.awaitOutput("oc get upgradepolicy cluster -o jsonpath='{.status.recent[*].blockedBy}'", "unpooled-nodes")
	assert.Len(t, e.awaitEvents(1), 1)
	assert.Len(t, e.policy().Status.Recent, 1)
}
